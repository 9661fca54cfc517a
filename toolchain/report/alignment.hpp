// Where two texts differ.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace imf {

/// What is never cut: a letter with its accents.
using Graphemes = std::vector<std::string>;

/// What both texts have, followed by what each has alone.
struct Stretch {
  std::string shared;
  Graphemes left, right;
};

std::vector<Stretch> align(std::string_view a, std::string_view b);

}  // namespace imf
