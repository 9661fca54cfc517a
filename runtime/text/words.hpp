// Finding a model's words in a text.
#pragma once

#include <string_view>

#include "text/profile.hpp"

namespace imf {

/// Offsets in a text.
struct Range {
  std::size_t start = 0, end = 0;
};

/// The first run of the model's letters and their marks from `at` on, with whatever else its words
/// hold. Both offsets are the text's size if there is none.
Range next_word(std::string_view text, std::size_t at, const Profile& profile);
/// Returns the end of the word that has a letter at `at`.
std::size_t word_end(std::string_view text, std::size_t at, const Profile& profile);
bool is_latin_letter(char32_t point);
/// Whether the letter's script has no spaces between words, like Thai, Khmer and Chinese.
bool is_unspaced_letter(char32_t point);

/// What a model of unknown unit made of a line of several words.
enum class LineVerdict : std::uint8_t {
  answered,
  doubtful,  ///< The model was unsure, so the line should be tried word by word too.
  failed,    ///< It wrote too few words, or too little for a long run, as a word model does.
};

LineVerdict judge_line(std::string_view line, const Hypothesis& answer, const Profile& profile);
/// For a doubtful line: whether the model was surer word by word, and then wrote something else.
bool are_words_better(std::string_view line, const Hypothesis& whole, const Hypothesis& by_words,
                      const Profile& profile);

}  // namespace imf
