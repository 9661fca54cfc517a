// The marks that diacritizers add, and what each says of its letter.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "unicode/script_names.hpp"

namespace imf {

/// Any combining mark except hamza and madda, which belong to the letter, and the marks of emoji.
bool may_be_added(char32_t point);
/// A mark that `may_be_added` and that a text can do without. Indic vowel signs do not count.
bool is_diacritic(char32_t point);
/// A shadda, a dagesh, a shin dot or their like, after which a letter still lacks its vowel.
bool is_consonant_mark(char32_t point);
/// A sign for chanting or reciting, which says nothing of the vowel.
bool is_reading_sign(char32_t point);
/// Any other diacritic.
bool is_vowel_mark(char32_t point);
/// Whether a letter that has the `given` marks may get `mark` too.
bool may_join(std::u32string_view given, char32_t mark);

/// Arabic, Hebrew and Syriac, whose diacritizers only add marks.
const Scripts& abjads();
/// The abjad whose block holds this mark. It is empty for any other.
std::string_view abjad_of_mark(char32_t point);

/// The marks that `answer` adds to each base character of `word`. Returns nothing if the two differ
/// in any other way.
std::optional<std::vector<std::u32string>> marks_added(std::string_view word,
                                                       std::string_view answer);

}  // namespace imf
