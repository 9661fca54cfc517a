#include "text/diacritics.hpp"

#include <algorithm>

#include "unicode/characters.hpp"

namespace imf {

bool may_be_added(char32_t point) {
  const bool is_hamza_or_madda = is_between(point, 0x653, 0x655) || point == 0x65f;
  const bool is_variation_selector = is_between(point, 0xfe00, 0xfe0f) || point >= 0xe0100;
  return is_combining_mark(point) && !is_hamza_or_madda && !is_variation_selector &&
         !is_emoji(point);
}

bool is_diacritic(char32_t point) {
  return may_be_added(point) && (script_of(point).empty() || !abjad_of_mark(point).empty());
}

bool is_consonant_mark(char32_t point) {
  return is_one_of(point, U"\u0651\u05bc\u05bf\u05c1\u05c2\u0741\u0742");
}

bool is_reading_sign(char32_t point) {
  constexpr char32_t kQuranicSukun = 0x6e1;
  return is_between(point, 0x591, 0x5af) || is_one_of(point, U"\u05bd\u05c4\u05c5") ||
         is_between(point, 0x610, 0x617) ||
         (is_between(point, 0x6d6, 0x6ed) && point != kQuranicSukun);
}

bool is_vowel_mark(char32_t point) {
  return is_diacritic(point) && !is_consonant_mark(point) && !is_reading_sign(point);
}

bool may_join(std::u32string_view given, char32_t mark) {
  constexpr char32_t kShadda = 0x651, kSukun = 0x652;
  if (is_one_of(mark, given) || std::ranges::any_of(given, is_vowel_mark)) return false;
  if (std::ranges::none_of(given, is_consonant_mark)) return true;
  return is_vowel_mark(mark) && !(mark == kSukun && is_one_of(kShadda, given));
}

const Scripts& abjads() {
  static const Scripts scripts{"Arab", "Hebr", "Syrc"};
  return scripts;
}

std::string_view abjad_of_mark(char32_t point) {
  if (is_between(point, 0x590, 0x5ff) || point == 0xfb1e) return "Hebr";
  if (is_between(point, 0x600, 0x6ff) || is_between(point, 0x870, 0x8ff)) return "Arab";
  return is_between(point, 0x700, 0x74f) ? "Syrc" : "";
}

std::optional<std::vector<std::u32string>> marks_added(std::string_view word,
                                                       std::string_view answer) {
  const std::u32string wanted = code_points(word);
  std::vector<std::u32string> marks;
  std::size_t next = 0;
  for (const char32_t point : code_points(answer)) {
    if (next < wanted.size() && point == wanted[next]) {
      ++next;
      if (!is_combining_mark(point)) marks.emplace_back();
    } else if (may_be_added(point) && !marks.empty()) {
      marks.back() += point;
    } else {
      return std::nullopt;
    }
  }
  return next == wanted.size() ? std::optional(marks) : std::nullopt;
}

}  // namespace imf
