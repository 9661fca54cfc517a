#include "text/windows.hpp"

#include <utility>

#include "unicode/characters.hpp"

namespace imf {
namespace {

enum class Ending : std::uint8_t { none, before_space, anywhere };

/// Unicode's classes, with the ellipsis and Tibetan's shad marks, which they lack.
Ending ending_of(char32_t point) {
  const SentenceRole role = sentence_role(point);
  // These also occur inside numbers and addresses, as in "3.14".
  if (role == SentenceRole::full_stop || is_one_of(point, U"!?…")) return Ending::before_space;
  const bool is_shad = is_between(point, 0xf0d, 0xf12);
  return role == SentenceRole::terminator || is_shad ? Ending::anywhere : Ending::none;
}

/// `parts` must be called with every adjacent pair of a text's characters, in order.
class SyllableBorders {
 public:
  bool parts(char32_t before, char32_t after) {
    constexpr char32_t kMyanmarAsat = 0x103a;  // This virama ends its syllable.
    const bool joins_consonants = is_virama(before) && before != kMyanmarAsat && is_letter(after);
    const bool is_trailing_vowel = is_one_of(after, U"ะาๅະາ");
    return graphemes_.parts(before, after) && !is_leading_vowel(before) && !joins_consonants &&
           !is_combining_mark(after) && !is_trailing_vowel;
  }

 private:
  GraphemeBorders graphemes_;
};

/// Returns the bytes of the characters that fit. The first character always counts as fitting.
std::size_t fitting_length(std::string_view text, std::size_t limit, const Weigh& weigh) {
  // Marks may count for nothing, and a window must still end.
  constexpr std::size_t kMostBytesForEach = 8;
  std::size_t at = 0;
  for (std::size_t weight = 0; at < text.size() && at < kMostBytesForEach * limit;) {
    const std::size_t bytes = first_character(text.substr(at)).bytes;
    weight += weigh(text.substr(at, bytes));
    if (weight > limit && at > 0) break;
    at += bytes;
  }
  return at;
}

}  // namespace

std::size_t window_length(std::string_view text, std::size_t limit, Cuts cuts, const Weigh& weigh) {
  const std::size_t fitting = fitting_length(text, limit, weigh);
  if (fitting == text.size()) return fitting;
  std::size_t sentence = 0, word = 0, syllable = 0;
  char32_t previous = 0;
  Ending ending = Ending::none;
  SyllableBorders syllables;
  for (std::size_t at = 0; at <= fitting;) {
    const auto [next, bytes] = first_character(text.substr(at));
    const bool is_closing = sentence_role(next) == SentenceRole::closing;
    if (at > 0) {
      const bool is_border = syllables.parts(previous, next);
      if (is_border) syllable = at;
      if (parts_words(next) && !parts_words(previous)) {
        word = at;
        if (ending != Ending::none || is_one_of(next, U"\n\r\u2029")) sentence = at;
      }
      if (is_border && ending == Ending::anywhere && !is_closing && ending_of(next) == Ending::none)
        sentence = at;
    }
    previous = next;
    if (!is_closing) ending = ending_of(next);
    at += bytes;
  }
  if (sentence > 0 && cuts == Cuts::at_sentences) return sentence;
  return word > 0 ? word : syllable > 0 ? syllable : fitting;
}

std::vector<Window> split_windows(std::string_view text, std::size_t limit, Cuts cuts) {
  std::vector<Window> windows;
  while (text.size() > limit) {
    const std::size_t cut =
        parts_words(first_character(text).point) ? 0 : window_length(text, limit, cuts);
    const std::size_t end = end_of_run(text, cut, parts_words);
    windows.push_back({.text = text.substr(0, cut), .separator = text.substr(cut, end - cut)});
    text.remove_prefix(end);
  }
  windows.push_back({.text = text, .separator = {}});
  return windows;
}

std::size_t syllable_end(std::string_view text, std::size_t at) {
  const auto [first, bytes] = first_character(text.substr(at));
  SyllableBorders syllables;
  char32_t previous = first;
  return end_of_run(text, at + bytes, [&](char32_t next) {
    return !syllables.parts(std::exchange(previous, next), next);
  });
}

bool parts_words(char32_t point) {
  return is_white_space(point) && !is_one_of(point, U"\u00a0\u2007\u202f");
}

bool is_blank(std::string_view text) { return end_of_run(text, 0, is_white_space) == text.size(); }

}  // namespace imf
