#include "score/tashkeela.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "unicode/characters.hpp"

namespace imf {
namespace {

bool is_short_vowel(char32_t point) { return is_between(point, 0x64b, 0x650); }

struct MarkedLetter {
  char32_t point = 0;
  std::u32string_view marks;
};

using Word = std::span<const MarkedLetter>;

/// The class is the first mark, or the first two if they are a shadda and a vowel.
std::pair<char32_t, char32_t> class_of(std::u32string_view marks) {
  if (marks.empty()) return {0, 0};
  if (marks.size() > 1) {
    const auto [vowel, shadda] = std::minmax(marks[0], marks[1]);
    if (shadda == kShadda && is_short_vowel(vowel)) return {shadda, vowel};
  }
  return {marks[0], 0};
}

/// Marks in another order are the same text to Unicode. No real letter has more than a few.
bool has_same_marks(const MarkedLetter& a, const MarkedLetter& b) {
  return class_of(a.marks) == class_of(b.marks) ||
         (a.marks.size() <= 4 && std::ranges::is_permutation(a.marks, b.marks));
}

struct ArabicText {
  std::vector<MarkedLetter> letters;
  std::vector<std::size_t> word_ends;

  explicit ArabicText(std::u32string_view text) {
    for (const auto* at = text.begin(); at != text.end();) {
      const char32_t point = *at++;
      if (!is_arabic_letter(point)) continue;
      const auto* marks = std::exchange(at, std::find_if_not(at, text.end(), is_haraka));
      letters.push_back({point, {marks, at}});
      if (at == text.end() || !is_arabic_letter(*at)) word_ends.push_back(letters.size());
    }
  }

  [[nodiscard]] std::size_t start_of(std::size_t word) const {
    return word > 0 ? word_ends[word - 1] : 0;
  }
  [[nodiscard]] Word word(std::size_t index) const {
    return Word(letters).subspan(start_of(index), word_ends[index] - start_of(index));
  }
};

/// A word of another length, or none, is wrong in every letter.
void add_word(TashkeelaErrors& count, Word written, Word right) {
  const bool fits = written.size() == right.size();
  std::size_t inner = 0;
  for (std::size_t i = 0; i + 1 < right.size(); ++i)
    inner += fits && has_same_marks(written[i], right[i]) ? 0 : 1;
  const std::size_t all = inner + (fits && has_same_marks(written.back(), right.back()) ? 0 : 1);
  count.letters += {all, right.size()};
  count.letters_without_endings += {inner, right.size() - 1};
  count.words += {all > 0 ? 1U : 0U, 1};
  count.words_without_endings += {inner > 0 || !fits ? 1U : 0U, 1};
}

/// The errors along the alignment with the fewest edits of whole words. Marks play no part in
/// choosing it. A word that only the output has is wrong too, or a loop would cost nothing.
TashkeelaErrors aligned_errors(const ArabicText& output, const ArabicText& gold) {
  struct Path {
    std::size_t cost = 0;
    TashkeelaErrors errors{.was_aligned = true};
  };
  constexpr std::size_t kGap = 2;
  const auto extended = [](Path path, std::size_t cost, Word written, Word right) {
    path.cost = cost;
    add_word(path.errors, written, right);
    return path;
  };
  std::vector<Path> paths(output.word_ends.size() + 1);
  for (std::size_t i = 1; i < paths.size(); ++i)
    paths[i] = extended(paths[i - 1], kGap * i, {}, output.word(i - 1));
  for (std::size_t word = 0; word < gold.word_ends.size(); ++word) {
    const Word right = gold.word(word);
    Path diagonal = std::exchange(paths[0], extended(paths[0], paths[0].cost + kGap, {}, right));
    for (std::size_t i = 1; i < paths.size(); ++i) {
      const Word written = output.word(i - 1);
      const bool is_same =
          std::ranges::equal(written, right, {}, &MarkedLetter::point, &MarkedLetter::point);
      const std::size_t paired = diagonal.cost + (is_same                          ? 0
                                                  : written.size() == right.size() ? kGap
                                                                                   : kGap + 1);
      const std::size_t missing = paths[i].cost + kGap, surplus = paths[i - 1].cost + kGap;
      const Path best = paired <= std::min(missing, surplus)
                            ? extended(diagonal, paired, written, right)
                        : missing <= surplus ? extended(paths[i], missing, {}, right)
                                             : extended(paths[i - 1], surplus, {}, written);
      diagonal = std::exchange(paths[i], best);
    }
  }
  return paths.back().errors;
}

}  // namespace

bool is_arabic_letter(char32_t point) {
  return is_between(point, 0x621, 0x63a) || is_between(point, 0x641, 0x64a);
}

bool is_haraka(char32_t point) { return is_between(point, 0x64b, 0x652); }

TashkeelaErrors tashkeela_errors(std::u32string_view output, std::u32string_view gold) {
  const ArabicText written(output), right(gold);
  if (written.letters.size() != right.letters.size() ||
      written.word_ends.size() != right.word_ends.size())
    return aligned_errors(written, right);
  TashkeelaErrors count;
  for (std::size_t i = 0; i < right.word_ends.size(); ++i)
    add_word(count, Word(written.letters).subspan(right.start_of(i), right.word(i).size()),
             right.word(i));
  return count;
}

std::u32string with_shadda_first(std::u32string text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == kShadda && is_short_vowel(text[at - 1])) std::swap(text[at], text[at - 1]);
  }
  return text;
}

}  // namespace imf
