// What Unicode says of characters.
#pragma once

#include <cstdint>
#include <string_view>

#include "unicode/utf8.hpp"

namespace imf {

inline bool is_between(char32_t point, char32_t first, char32_t last) {
  return point >= first && point <= last;
}
inline bool is_one_of(char32_t point, std::u32string_view characters) {
  return characters.find(point) != std::u32string_view::npos;
}

/// Of the general category L.
bool is_letter(char32_t point);
/// Of the general category Lm, such as the Japanese length mark and the Arabic tatweel.
bool is_modifier_letter(char32_t point);
/// Of the general category M.
bool is_combining_mark(char32_t point);
/// Of the general category Nd.
bool is_digit(char32_t point);
/// Of the general categories L and N.
bool is_letter_or_number(char32_t point);
/// White space, or the zero-width space, with which Khmer and Thai separate words.
bool is_white_space(char32_t point);
/// An invisible character other than the plain space: a joiner, a variation selector, a no-break
/// space.
bool is_invisible(char32_t point);
/// White space as Python's `str.split` and `str.strip` define it. Published scores rely on that.
bool is_python_space(char32_t point);
/// A pictograph, half of a flag, or a character that only modifies one of those.
bool is_emoji(char32_t point);
/// A vowel that is stored before the consonant that it is spoken after, as in Thai and Lao.
bool is_leading_vowel(char32_t point);
/// A sign that joins the next consonant to the last, as the Khmer coeng does.
bool is_virama(char32_t point);

/// Uses Unicode's simple, one-to-one case mapping.
char32_t lower_case(char32_t point);
/// With the two rules that Python's `str.lower` adds: a dotted I keeps its dot, and a sigma that
/// ends a word is final.
std::string to_lower(std::string_view text);

/// Finds grapheme boundaries. `parts` must be called with every adjacent pair of a text, in order.
class GraphemeBorders {
 public:
  bool parts(char32_t before, char32_t after);

 private:
  std::int32_t state_ = 0;
};

/// The classes of Unicode's sentence rules that mark an end.
enum class SentenceRole : std::uint8_t { none, full_stop, terminator, closing };
SentenceRole sentence_role(char32_t point);

/// The ISO 15924 code of a letter's or a mark's script, such as "Cyrl". It is empty for one that
/// many scripts share.
std::string_view script_of(char32_t point);
/// The same code, as static text, if Unicode has that script. Otherwise it is empty.
std::string_view known_script(std::string_view code);

/// Without Python's white space at either end.
std::u32string_view stripped(std::u32string_view text);

}  // namespace imf
