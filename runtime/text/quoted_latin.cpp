#include "text/quoted_latin.hpp"

#include "text/words.hpp"
#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

bool is_other_letter(char32_t point) {
  return is_letter(point) && !script_of(point).empty() && !is_latin_letter(point);
}

char32_t point_before(std::string_view text, std::size_t at) {
  while (at > 0) {
    if (starts_character(text[--at])) break;
  }
  return point_at(text, at);
}

}  // namespace

bool quotes_latin(std::string_view text, std::size_t at, std::size_t end, Markup markup) {
  std::size_t latin = 0, others = 0, other_length = 0;
  for (std::size_t latin_end = at; at < end;) {
    if (const std::size_t span_end = markup.span_end(at); span_end > at) {
      at = span_end;
      continue;
    }
    const auto [point, bytes] = first_character(text.substr(at));
    if (at >= latin_end)
      latin += static_cast<std::size_t>((latin_end = latin_word_end(text, at)) > at);
    const bool is_other = is_other_letter(point) || (other_length > 0 && is_combining_mark(point));
    other_length = is_other ? other_length + 1 : 0;
    // A lone letter may be a symbol, as in "α helix". Scripts without spaces hide their word ends.
    constexpr std::size_t kUsualWord = 3;
    if (other_length == 2 || (is_unspaced_letter(point) && other_length % kUsualWord == 2))
      ++others;
    at += bytes;
  }
  return latin > 0 && others >= latin;
}

std::size_t latin_word_end(std::string_view text, std::size_t at) {
  const auto [first, bytes] = first_character(text.substr(at));
  if (!is_latin_letter(first)) return at;
  const std::size_t end = end_of_run(
      text, at, [](char32_t point) { return is_latin_letter(point) || is_combining_mark(point); });
  const bool is_inside_word = is_other_letter(point_before(text, at)) ||
                              (end < text.size() && is_other_letter(point_at(text, end)));
  return end == at + bytes && is_inside_word ? at : end;
}

}  // namespace imf
