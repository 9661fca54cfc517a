#include "unicode/characters.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <span>

#include "unicode/tables.hpp"

namespace imf {
namespace {

/// Empty if no range holds the point.
std::string_view value_in(std::span<const PointRange> ranges, char32_t point) {
  const auto found = std::ranges::lower_bound(ranges, point, {}, &PointRange::last);
  return found != ranges.end() && found->first <= point ? found->value : "";
}

bool has_category(char32_t point, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(point);
  return category >= first && category <= last;
}

bool has_category(char32_t point, utf8proc_category_t only) {
  return utf8proc_category(point) == only;
}

bool has_white_space_property(char32_t point) {
  return (point >= '\t' && point <= '\r') || point == 0x85 ||
         has_category(point, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_shared_script(std::string_view code) { return code == "Zyyy" || code == "Zinh"; }

}  // namespace

bool is_letter(char32_t point) {
  return has_category(point, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

bool is_modifier_letter(char32_t point) { return has_category(point, UTF8PROC_CATEGORY_LM); }

bool is_combining_mark(char32_t point) {
  return has_category(point, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME);
}

bool is_digit(char32_t point) { return has_category(point, UTF8PROC_CATEGORY_ND); }

bool is_letter_or_number(char32_t point) {
  return is_letter(point) || has_category(point, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool is_white_space(char32_t point) {
  return has_white_space_property(point) || point == U'\u200b';
}

bool is_invisible(char32_t point) {
  return utf8proc_get_property(point)->ignorable != 0 || (point != ' ' && is_white_space(point));
}

bool is_python_space(char32_t point) {
  return has_white_space_property(point) || (point >= 0x1c && point <= 0x1f);
}

bool is_emoji(char32_t point) {
  const unsigned role = utf8proc_get_property(point)->boundclass;
  const bool is_skin_tone = point >= 0x1f3fb && point <= 0x1f3ff;
  const bool is_flag_tag = point >= 0xe0020 && point <= 0xe007f;
  return role == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC ||
         role == UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR || is_skin_tone || is_flag_tag ||
         point == U'\ufe0e' || point == U'\ufe0f' || point == U'\u20e3';
}

bool is_leading_vowel(char32_t point) { return !value_in(kLeadingVowelRanges, point).empty(); }

bool is_virama(char32_t point) { return utf8proc_get_property(point)->combining_class == 9; }

char32_t lower_case(char32_t point) { return utf8proc_tolower(point); }

std::string to_lower(std::string_view text) {
  const std::u32string points = code_points(text);
  const auto starts_with_letter = [](auto first, const auto& last) {
    first = std::find_if_not(first, last, is_combining_mark);
    return first != last && is_letter(*first);
  };
  std::string lower;
  for (auto at = points.begin(); at != points.end(); ++at) {
    const bool is_final = *at == U'Σ' && !starts_with_letter(at + 1, points.end()) &&
                          starts_with_letter(std::reverse_iterator(at), points.rend());
    append_utf8(lower, is_final ? U'ς' : lower_case(*at));
    if (*at == U'İ') append_utf8(lower, U'\u0307');
  }
  return lower;
}

bool GraphemeBorders::parts(char32_t before, char32_t after) {
  return utf8proc_grapheme_break_stateful(before, after, &state_);
}

SentenceRole sentence_role(char32_t point) {
  const std::string_view role = value_in(kSentenceRanges, point);
  if (role == "ATerm") return SentenceRole::full_stop;
  if (role == "STerm") return SentenceRole::terminator;
  // The class has opening brackets too, and those belong to the next sentence.
  const bool closes = role == "Close" && !has_category(point, UTF8PROC_CATEGORY_PS) &&
                      !has_category(point, UTF8PROC_CATEGORY_PI);
  return closes ? SentenceRole::closing : SentenceRole::none;
}

std::string_view script_of(char32_t point) {
  const std::string_view code = value_in(kScriptRanges, point);
  if (code.empty()) return "Zzzz";  // The character is newer than the table.
  return is_shared_script(code) ? "" : code;
}

std::string_view known_script(std::string_view code) {
  const auto found = std::ranges::find(kScriptRanges, code, &PointRange::value);
  return found == kScriptRanges.end() || is_shared_script(code) ? "" : found->value;
}

std::u32string_view stripped(std::u32string_view text) {
  while (!text.empty() && is_python_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_python_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace imf
