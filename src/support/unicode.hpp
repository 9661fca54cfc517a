// What Unicode says of characters, through ICU.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace imf {

struct Character {
  char32_t point = 0;
  std::size_t bytes = 0;
};

/// The first of `text`, which is UTF-8 and not empty.
Character first_character(std::string_view text);

/// Of the general category M.
bool is_combining_mark(char32_t point);
/// White space, or the zero-width space, with which Khmer and Thai part words.
bool is_white_space(char32_t point);
/// As Python's `str.split` and `str.strip` have it, which published scores rest on.
bool is_python_space(char32_t point);
/// Of the general categories L and N.
bool is_letter_or_number(char32_t point);
/// A vowel that is stored before the consonant that it is spoken after, as in Thai and Lao.
bool is_leading_vowel(char32_t point);

/// The classes of Unicode's sentence rules that mark an end.
enum class SentenceRole : std::uint8_t { none, full_stop, terminator, closing };
SentenceRole sentence_role(char32_t point);

/// Without Python's white space at either end.
std::u32string_view stripped(std::u32string_view text);

std::string to_lower(std::string_view text);
std::string to_nfc(std::string_view text);
std::string to_nfd(std::string_view text);

}  // namespace imf
