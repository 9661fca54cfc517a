#include "decode/windows.hpp"

#include "unicode/characters.hpp"

namespace imf {
namespace {

bool is_one_of(char32_t point, std::u32string_view characters) {
  return characters.find(point) != std::u32string_view::npos;
}

/// No-break spaces do not part words.
bool parts_words(char32_t point) {
  return is_white_space(point) && !is_one_of(point, U"\u00a0\u2007\u202f");
}

enum class Ending : std::uint8_t { none, before_space, anywhere };

/// Unicode's classes, with the ellipsis and Tibetan's shad marks, which they lack.
Ending ending_of(char32_t point) {
  const SentenceRole role = sentence_role(point);
  // These also occur inside numbers and addresses, as in "3.14".
  if (role == SentenceRole::full_stop || is_one_of(point, U"!?…")) return Ending::before_space;
  const bool is_shad = point >= U'\u0f0d' && point <= U'\u0f12';
  return role == SentenceRole::terminator || is_shad ? Ending::anywhere : Ending::none;
}

/// How many bytes of `text`, which is longer than `limit`, the first window takes.
std::size_t first_cut(std::string_view text, std::size_t limit, Cuts cuts) {
  std::size_t sentence = 0, word = 0, grapheme = 0, point = 0;
  char32_t previous = 0;
  Ending ending = Ending::none;
  GraphemeBorders graphemes;
  for (std::size_t at = 0; at <= limit;) {
    const auto [next, bytes] = first_character(text.substr(at));
    const bool is_closing = sentence_role(next) == SentenceRole::closing;
    if (at > 0) {
      point = at;
      const bool is_between = graphemes.is_between(previous, next) && !is_leading_vowel(previous);
      if (is_between) grapheme = at;
      if (parts_words(next) && !parts_words(previous)) {
        word = at;
        if (ending != Ending::none || is_one_of(next, U"\n\r\u2029")) sentence = at;
      }
      if (is_between && ending == Ending::anywhere && !is_closing &&
          ending_of(next) == Ending::none)
        sentence = at;
    }
    previous = next;
    if (!is_closing) ending = ending_of(next);
    at += bytes;
  }
  if (sentence > 0 && cuts == Cuts::at_sentences) return sentence;
  return word > 0 ? word : grapheme > 0 ? grapheme : point;
}

/// Where the characters from `at` on stop being of a kind.
std::size_t end_of_run(std::string_view text, std::size_t at, bool (*is_of_kind)(char32_t)) {
  while (at < text.size() && is_of_kind(first_character(text.substr(at)).point))
    at += first_character(text.substr(at)).bytes;
  return at;
}

}  // namespace

std::vector<Window> split_windows(std::string_view text, std::size_t limit, Cuts cuts) {
  std::vector<Window> windows;
  while (text.size() > limit) {
    const std::size_t cut =
        parts_words(first_character(text).point) ? 0 : first_cut(text, limit, cuts);
    const std::size_t end = end_of_run(text, cut, parts_words);
    windows.push_back({.text = text.substr(0, cut), .separator = text.substr(cut, end - cut)});
    text.remove_prefix(end);
  }
  windows.push_back({.text = text, .separator = {}});
  return windows;
}

bool is_blank(std::string_view text) { return end_of_run(text, 0, is_white_space) == text.size(); }

}  // namespace imf
