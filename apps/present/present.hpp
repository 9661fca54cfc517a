// Output that the program and the Python module both write, shared so that the two agree.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "imf/model.hpp"

namespace imf::present {

/// Escapes control characters as in JSON, except for those in `kept`.
std::string printable(std::string_view text, std::string_view kept = "");

/// Returns the one line of output for an input, with its line end.
std::string answer_line(const std::string& input, const Translation& result, bool is_json);

/// Spells a model's options as keys of the registry or of the model's metadata. Only the options of
/// the build itself are left for the front end to spell.
std::string with_registry_keys(std::string_view message);

std::vector<std::string> warnings_of(const Model& model, bool uses_scores);

}  // namespace imf::present
