// Reading, checking and writing UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace imf {

struct Character {
  char32_t point = 0;
  std::size_t bytes = 0;
};

/// The first character of `text`, which is not empty. An invalid sequence gives U+FFFD.
Character first_character(std::string_view text);
inline char32_t point_at(std::string_view text, std::size_t at) {
  return first_character(text.substr(at)).point;
}
/// Returns the end of the run of characters from `at` for which `is_of_kind` holds.
template <typename IsOfKind>
std::size_t end_of_run(std::string_view text, std::size_t at, const IsOfKind& is_of_kind) {
  while (at < text.size()) {
    const auto [point, bytes] = first_character(text.substr(at));
    if (!is_of_kind(point)) break;
    at += bytes;
  }
  return at;
}
/// Whether a character may start with this byte.
inline bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

bool is_utf8(std::string_view bytes);
/// Replaces each maximal invalid sequence with U+FFFD, as Python and browsers do.
std::string repair_utf8(std::string_view bytes);
std::u32string code_points(std::string_view utf8);
std::string to_utf8(std::u32string_view points);
void append_utf8(std::string& text, char32_t point);

}  // namespace imf
