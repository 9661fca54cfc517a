#include "gate/html.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/text.hpp"

namespace imf {
namespace {

using Graphemes = std::vector<std::string>;

// The table of common subsequences is quadratic, so whatever follows this many is marked whole.
constexpr std::size_t kMostAligned = 4000;

Graphemes graphemes_of(std::string_view text) {
  Graphemes graphemes;
  utf8proc_int32_t previous = 0;
  utf8proc_int32_t state = 0;
  for (const char32_t point : code_points(text)) {
    const auto current = static_cast<utf8proc_int32_t>(point);
    if (graphemes.empty() || utf8proc_grapheme_break_stateful(previous, current, &state))
      graphemes.emplace_back();
    graphemes.back() += to_utf8({&point, 1});
    previous = current;
  }
  return graphemes;
}

std::string render(const Graphemes& graphemes, const std::vector<bool>& is_shared) {
  std::string html;
  for (std::size_t i = 0; i < graphemes.size(); ++i) {
    if (!is_shared[i] && (i == 0 || is_shared[i - 1])) html += "<mark>";
    html += escape_html(graphemes[i]);
    if (!is_shared[i] && (i + 1 == graphemes.size() || is_shared[i + 1])) html += "</mark>";
  }
  return html;
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string html;
  for (const char32_t c : code_points(text)) {
    const auto code = static_cast<std::uint32_t>(c);
    const bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    if (c < 0x20 || (c >= 0x7f && c < 0xa0) || reorders) {
      html += fmt::format("<code>U+{:04X}</code>", code);
    } else if (std::u32string_view(U"<>&\"'").find(c) != std::u32string_view::npos) {
      html += fmt::format("&#{};", code);
    } else {
      html += to_utf8({&c, 1});
    }
  }
  return html;
}

std::pair<std::string, std::string> mark_differences(std::string_view a, std::string_view b) {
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
  std::vector<bool> left_shared(left.size());
  std::vector<bool> right_shared(right.size());
  for (std::size_t i = 0, j = 0; i < height && j < width;) {
    if (left[i] == right[j]) {
      left_shared[i++] = true;
      right_shared[j++] = true;
    } else {
      ++(common[i + 1][j] >= common[i][j + 1] ? i : j);
    }
  }
  return {render(left, left_shared), render(right, right_shared)};
}

}  // namespace imf
