#include "report/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>

#include "report/alignment.hpp"
#include "unicode/utf8.hpp"

namespace imf {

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
  const auto marked = [](const Graphemes& own) {
    return own.empty() ? ""
                       : "<mark>" + escape_html(fmt::to_string(fmt::join(own, ""))) + "</mark>";
  };
  std::pair<std::string, std::string> html;
  for (const auto& [shared, left, right] : align(a, b)) {
    html.first += escape_html(shared) + marked(left);
    html.second += escape_html(shared) + marked(right);
  }
  return html;
}

}  // namespace imf
