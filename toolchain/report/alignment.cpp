#include "report/alignment.hpp"

#include <algorithm>
#include <cstdint>

#include "unicode/characters.hpp"

namespace imf {
namespace {

// The table of common subsequences is quadratic, so everything after this many graphemes counts as
// one difference.
constexpr std::size_t kMostAligned = 4000;

Graphemes graphemes_of(std::string_view text) {
  Graphemes graphemes;
  GraphemeBorders borders;
  for (char32_t previous = 0; const char32_t point : code_points(text)) {
    if (graphemes.empty() || borders.parts(previous, point)) graphemes.emplace_back();
    append_utf8(graphemes.back(), point);
    previous = point;
  }
  return graphemes;
}

}  // namespace

std::vector<Stretch> align(std::string_view a, std::string_view b) {
  const Graphemes left = graphemes_of(a);
  const Graphemes right = graphemes_of(b);
  const std::size_t height = std::min(left.size(), kMostAligned);
  const std::size_t width = std::min(right.size(), kMostAligned);
  // common[i][j] is the longest common subsequence of what follows i and j.
  std::vector<std::vector<std::uint16_t>> common(height + 1, std::vector<std::uint16_t>(width + 1));
  for (std::size_t i = height; i-- > 0;) {
    for (std::size_t j = width; j-- > 0;) {
      common[i][j] = left[i] == right[j] ? common[i + 1][j + 1] + 1
                                         : std::max(common[i + 1][j], common[i][j + 1]);
    }
  }
  std::vector<Stretch> stretches(1);
  std::size_t i = 0, j = 0;
  while (i < height && j < width) {
    if (left[i] == right[j]) {
      if (!stretches.back().left.empty() || !stretches.back().right.empty())
        stretches.emplace_back();
      stretches.back().shared += left[i++];
      ++j;
    } else if (common[i + 1][j] >= common[i][j + 1]) {
      stretches.back().left.push_back(left[i++]);
    } else {
      stretches.back().right.push_back(right[j++]);
    }
  }
  std::copy(left.begin() + i, left.end(), std::back_inserter(stretches.back().left));
  std::copy(right.begin() + j, right.end(), std::back_inserter(stretches.back().right));
  return stretches;
}

}  // namespace imf
