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
/// Whether a character may start with this byte.
inline bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

bool is_utf8(std::string_view bytes);
/// Replaces each maximal invalid sequence with U+FFFD, as Python and browsers do.
std::string repair_utf8(std::string_view bytes);
std::u32string code_points(std::string_view utf8);
std::string to_utf8(std::u32string_view points);
void append_utf8(std::string& text, char32_t point);

}  // namespace imf
