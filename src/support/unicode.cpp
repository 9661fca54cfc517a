#include "support/unicode.hpp"

#include <unicode/bytestream.h>
#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "imf/common.hpp"

namespace imf {
namespace {

std::string normalized(std::string_view text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink sink(&result);
  if (const icu::Normalizer2* normalizer = form(status))
    normalizer->normalizeUTF8(0, text, sink, nullptr, status);
  if (U_FAILURE(status) != 0) throw Error(std::string("cannot normalize: ") + u_errorName(status));
  return result;
}

}  // namespace

Character first_character(std::string_view text) {
  Character character;
  U8_NEXT_UNSAFE(text, character.bytes, character.point);
  return character;
}

bool is_combining_mark(char32_t point) { return (U_GET_GC_MASK(point) & U_GC_M_MASK) != 0; }

bool is_white_space(char32_t point) { return u_isUWhiteSpace(point) != 0 || point == U'\u200b'; }

bool is_python_space(char32_t point) {
  return u_isUWhiteSpace(point) != 0 || (point >= 0x1c && point <= 0x1f);
}

bool is_letter_or_number(char32_t point) {
  return (U_GET_GC_MASK(point) & (U_GC_L_MASK | U_GC_N_MASK)) != 0;
}

bool is_leading_vowel(char32_t point) {
  return u_hasBinaryProperty(point, UCHAR_LOGICAL_ORDER_EXCEPTION) != 0;
}

SentenceRole sentence_role(char32_t point) {
  switch (u_getIntPropertyValue(point, UCHAR_SENTENCE_BREAK)) {
    case U_SB_ATERM:
      return SentenceRole::full_stop;
    case U_SB_STERM:
      return SentenceRole::terminator;
    case U_SB_CLOSE:
      // The class has opening brackets too, and those belong to the next sentence.
      return (U_GET_GC_MASK(point) & (U_GC_PS_MASK | U_GC_PI_MASK)) != 0 ? SentenceRole::none
                                                                         : SentenceRole::closing;
    default:
      return SentenceRole::none;
  }
}

std::u32string_view stripped(std::u32string_view text) {
  while (!text.empty() && is_python_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_python_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string to_lower(std::string_view text) {
  std::string lower;
  return icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()).toUTF8String(lower);
}

std::string to_nfc(std::string_view text) {
  return normalized(text, icu::Normalizer2::getNFCInstance);
}
std::string to_nfd(std::string_view text) {
  return normalized(text, icu::Normalizer2::getNFDInstance);
}

}  // namespace imf
