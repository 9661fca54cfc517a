// Parsing JSON within limits.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/json_fwd.hpp"

namespace imf {

inline constexpr int kMaxJsonDepth = 64;

/// `name` and `first_line` place the text, for errors.
Json parse_json(std::string_view text, const std::string& name, std::size_t first_line = 1);
/// The object's member; null when it is absent or `object` is not an object.
const Json& member(const Json& object, std::string_view key);
/// The member if it is a string; otherwise empty.
std::string text_member(const Json& object, std::string_view key);

/// JSON text, on one line for an indent of -1. Invalid UTF-8 is replaced.
std::string dump_json(const OrderedJson& value, int indent = -1);

}  // namespace imf
