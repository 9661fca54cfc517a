#include "score/sadeed.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "score/tashkeela.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr char32_t kAlef = 0x627, kAlefWithHamza = 0x623, kBeh = 0x628, kFeh = 0x641, kKaf = 0x643,
                   kLam = 0x644, kWaw = 0x648, kYeh = 0x64a;
constexpr char32_t kFatha = 0x64e, kKasra = 0x650, kSukun = 0x652;
/// Alefs, waws and yehs, which may lengthen a vowel and so need no mark.
constexpr std::u32string_view kLengthening =
    U"\u0622\u0627\u0648\u0649\u064a\u0670\u0671\u06e5\u06e6";

struct Marks {
  bool shadda = false;
  char32_t vowel = 0;

  [[nodiscard]] bool is(char32_t only) const { return !shadda && vowel == only; }
  [[nodiscard]] bool is_bare() const { return is(0); }
  bool operator==(const Marks&) const = default;
};

struct Letter {
  char32_t point = 0;
  Marks marks;
};

bool is_in_word(char32_t point) {
  static constexpr auto kRanges = std::to_array<std::pair<char32_t, char32_t>>({{0x600, 0x605},
                                                                                {0x60b, 0x60b},
                                                                                {0x60e, 0x61a},
                                                                                {0x620, 0x655},
                                                                                {0x657, 0x658},
                                                                                {0x66e, 0x6d3},
                                                                                {0x6d5, 0x6ef},
                                                                                {0x6fa, 0x6ff},
                                                                                {0x8d4, 0x8e2},
                                                                                {0x8f0, 0x8f3},
                                                                                {0xfd3e, 0xfd3f},
                                                                                {0xfdf0, 0xfdf8},
                                                                                {0xfdfa, 0xfdfd}});
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return point >= range.first && point <= range.second; });
}

/// The words, and what lies between them.
std::vector<std::u32string_view> runs_of(std::u32string_view text) {
  std::vector<std::u32string_view> runs;
  for (text = stripped(text); !text.empty(); text.remove_prefix(runs.back().size())) {
    runs.emplace_back(text.begin(), std::ranges::find(text, !is_in_word(text[0]), is_in_word));
  }
  return runs;
}

/// A letter's first vowel counts, and a shadda only before it.
std::vector<Letter> letters_of(std::u32string_view word) {
  std::vector<Letter> letters;
  for (const char32_t point : word) {
    if (!is_haraka(point)) {
      letters.push_back({point, {}});
    } else if (!letters.empty() && letters.back().marks.vowel == 0) {
      Marks& marks = letters.back().marks;
      marks.shadda |= point == kShadda;
      if (point != kShadda) marks.vowel = point;
    }
  }
  return letters;
}

/// Finds the two letters of the article, which is spelled al or, after a preposition, ll. They come
/// after any particles, and before at least two more letters.
std::optional<std::size_t> find_article(std::span<const Letter> word, char32_t first) {
  const auto is_particle = [&](const Letter& letter) {
    if (letter.point == kBeh) return first == kAlef && letter.marks.is(kKasra);
    return letter.marks.is(kFatha) &&
           (letter.point == kWaw || letter.point == kFeh || letter.point == kAlefWithHamza ||
            (letter.point == kKaf && first == kAlef));
  };
  const std::size_t at = std::ranges::find_if_not(word, is_particle) - word.begin();
  if (at + 4 > word.size() || word[at].point != first || word[at + 1].point != kLam)
    return std::nullopt;
  const Marks &opening = word[at].marks, &lam = word[at + 1].marks;
  const Letter& next = word[at + 2];
  const bool opens = first == kAlef ? opening.is_bare() : opening.is(kKasra) || opening.is(kFatha);
  const bool joins = (next.point == kAlef && lam.is(kKasra)) ||
                     (next.marks.shadda ? lam.is_bare() : lam.is(kSukun));
  return opens && joins ? std::optional(at) : std::nullopt;
}

bool is_fully_marked(std::vector<Letter> word) {
  std::optional<std::size_t> article = find_article(word, kAlef);
  if (!article) article = find_article(word, kLam);
  if (article) word.erase(word.begin() + *article, word.begin() + *article + 2);
  if ((word[0].point == kWaw || word[0].point == kYeh) && word[0].marks.is_bare()) return false;
  return std::ranges::all_of(word, [](const Letter& letter) {
    return letter.marks.vowel != 0 || kLengthening.find(letter.point) != std::u32string_view::npos;
  });
}

}  // namespace

bool has_arabic_letter(std::u32string_view text) {
  return std::ranges::any_of(text, is_arabic_letter);
}

std::optional<SadeedErrors> sadeed_errors(std::u32string_view output, std::u32string_view gold) {
  const std::vector<std::u32string_view> written_runs = runs_of(output), gold_runs = runs_of(gold);
  if (written_runs.size() != gold_runs.size()) return std::nullopt;
  SadeedErrors count;
  for (std::size_t run = 0; run < gold_runs.size(); ++run) {
    if (!has_arabic_letter(written_runs[run])) continue;
    const std::vector<Letter> written = letters_of(written_runs[run]),
                              right = letters_of(gold_runs[run]);
    if (!std::ranges::equal(written, right, {}, &Letter::point, &Letter::point))
      return std::nullopt;
    const bool is_complete = is_fully_marked(right);
    for (std::size_t i = 0; i < right.size(); ++i) {
      const std::size_t errors = written[i].marks == right[i].marks ? 0 : 1;
      // Where the gold itself leaves marks out, one that the output adds is not judged.
      if (errors > 0 && !is_complete && right[i].marks.is_bare()) continue;
      count.all += {errors, 1};
      count.without_endings += {i + 1 < right.size() ? errors : 0, 1};
    }
  }
  return count.all.length > 0 ? std::optional(count) : std::nullopt;
}

}  // namespace imf
