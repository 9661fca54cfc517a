#include "report/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>

#include "report/alignment.hpp"
#include "unicode/characters.hpp"
#include "unicode/normal_forms.hpp"
#include "unicode/utf8.hpp"

namespace imf {

namespace {

std::string escaped(std::string_view text, bool shows_invisible) {
  std::string html;
  for (const char32_t c : code_points(text)) {
    const auto code = static_cast<std::uint32_t>(c);
    const bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    if (c < 0x20 || (c >= 0x7f && c < 0xa0) || reorders || (shows_invisible && is_invisible(c))) {
      html += fmt::format("<code>U+{:04X}</code>", code);
    } else if (std::u32string_view(U"<>&\"'").find(c) != std::u32string_view::npos) {
      html += fmt::format("&#{};", code);
    } else {
      html += to_utf8({&c, 1});
    }
  }
  return html;
}

/// A mark that stands alone has no width, and canonically equal texts look the same.
std::string marked(const std::string& own, const std::string& other) {
  if (own.empty()) return {};
  const char32_t first = first_character(own).point;
  const bool needs_codes =
      (is_combining_mark(first) && !is_invisible(first)) || to_nfc(own) == to_nfc(other);
  return "<mark>" + escaped(own, true) +
         (needs_codes ? " <code>" + codes_of(own) + "</code>" : "") + "</mark>";
}

}  // namespace

std::string escape_html(std::string_view text) { return escaped(text, false); }

std::string codes_of(std::string_view text) {
  std::string codes;
  for (const char32_t point : code_points(text))
    codes += fmt::format("{}U+{:04X}", codes.empty() ? "" : " ", static_cast<std::uint32_t>(point));
  return codes;
}

std::pair<std::string, std::string> mark_differences(std::string_view a, std::string_view b) {
  std::pair<std::string, std::string> html;
  for (const Stretch& stretch : align(a, b)) {
    const std::string left = fmt::to_string(fmt::join(stretch.left, ""));
    const std::string right = fmt::to_string(fmt::join(stretch.right, ""));
    html.first += escape_html(stretch.shared) + marked(left, right);
    html.second += escape_html(stretch.shared) + marked(right, left);
  }
  return html;
}

}  // namespace imf
