// Where two texts differ.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace imf {

/// A grapheme is a letter with its accents, and is never split.
using Graphemes = std::vector<std::string>;

/// What both texts have, followed by what each has alone.
struct Stretch {
  std::string shared;
  Graphemes left, right;
};

std::vector<Stretch> align(std::string_view a, std::string_view b);

}  // namespace imf
