#include "base/json.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace imf {
namespace {

// This is a separate scan, so that deep nesting is refused before anything is built.
bool is_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string && c == '\\') {
      ++i;
    } else if (c == '"') {
      in_string = !in_string;
    } else if (!in_string && (c == '[' || c == '{')) {
      if (++depth > kMaxJsonDepth) return true;
    } else if (!in_string && (c == ']' || c == '}')) {
      --depth;
    }
  }
  return false;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& name, std::size_t first_line) {
  if (is_too_deep(text)) {
    refuse(name, "line {}: JSON nests deeper than the limit of {}; check that it is the right file",
           first_line, kMaxJsonDepth);
  }
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte > 0 ? error.byte - 1 : 0);
    const std::string_view cause = error.what();
    refuse(name, "line {}: not valid JSON ({}); fix it there",
           first_line + std::ranges::count(before, '\n'),
           excerpt(cause.substr(cause.find(": ") + 2)));
  } catch (const Json::exception& error) {
    refuse(name, "line {}: not valid JSON ({}); fix it there", first_line, excerpt(error.what()));
  }
}

const Json& member(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

std::string text_member(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : std::string();
}

std::string dump_json(const OrderedJson& value, int indent) {
  return value.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace imf
