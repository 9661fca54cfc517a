// The parts of valid JSON as views of its text, which keep their order, their spelling and their
// place.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "records/fields.hpp"

namespace imf {

struct JsonItems {
  Keys keys;  ///< None for an array.
  std::vector<std::string_view> values;
  /// How the last item is spaced: what precedes it after the comma, and what follows its key.
  std::string_view indent, colon = ": ";
};

/// Returns the items of an object or an array. Any other value has none.
JsonItems items_of(std::string_view value);
/// The text of a JSON string.
std::string string_of(std::string_view value);

/// Where a path of keys with dots between them leads. A number takes that item of an array.
struct PathEnd {
  std::string_view value;  ///< Empty if it leads nowhere.
  std::string rest{};      ///< What is left of a path that met an array without a number.
};

/// A key that has dots in it is preferred to a path.
PathEnd follow_path(std::string_view value, const std::string& path);
/// The paths to the first few texts in a value.
Keys text_paths(std::string_view value);

}  // namespace imf
