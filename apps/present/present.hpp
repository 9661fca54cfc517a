// What the program and the Python module both write, so that they write it alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "imf/model.hpp"

namespace imf::present {

/// With control characters, but for those in `kept`, spelled as in JSON.
std::string printable(std::string_view text, std::string_view kept = "");

/// An input's one line of output, with its line end.
std::string answer_line(const std::string& input, const Translation& result, bool is_json);

/// A model's options are keys of the registry or of its metadata. Only those of the build itself
/// are left for the front end to spell.
std::string with_registry_keys(std::string_view message);

std::vector<std::string> warnings_of(const Model& model, bool uses_scores);

}  // namespace imf::present
