#include "decode/windows.hpp"

#include <utf8proc.h>

namespace imf {
namespace {

struct Character {
  utf8proc_int32_t point = 0;
  std::size_t bytes = 0;
};

Character character_at(std::string_view text, std::size_t at) {
  Character character;
  character.bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[at]),
                       static_cast<utf8proc_ssize_t>(text.size() - at), &character.point);
  return character;
}

bool is_one_of(utf8proc_int32_t point, std::u32string_view characters) {
  return characters.find(static_cast<char32_t>(point)) != std::u32string_view::npos;
}

// Khmer and Thai separate words with the zero-width space. No-break spaces do not separate.
bool is_space(utf8proc_int32_t point) {
  if (is_one_of(point, U"\u00a0\u2007\u202f")) return false;
  return is_one_of(point, U"\t\n\r\u200b\u2028\u2029") ||
         utf8proc_category(point) == UTF8PROC_CATEGORY_ZS;
}

/// How many bytes of `text`, which is longer than `limit`, the first window takes.
std::size_t first_cut(std::string_view text, std::size_t limit) {
  // These end a sentence only before a space, unlike "3.14". The others need none.
  constexpr std::u32string_view kBeforeSpace = U".!?…؟۔։";
  constexpr std::u32string_view kAnywhere = U"。！？।॥។៕။።";
  constexpr std::u32string_view kClosing = U"\"')]»”’」』";
  std::size_t sentence = 0, word = 0, grapheme = 0, point = 0;
  utf8proc_int32_t previous = 0, last_mark = 0, state = 0;
  for (std::size_t at = 0; at <= limit;) {
    const Character next = character_at(text, at);
    if (at > 0) {
      point = at;
      const bool is_between = utf8proc_grapheme_break_stateful(previous, next.point, &state);
      if (is_between) grapheme = at;
      if (is_space(next.point) && !is_space(previous)) {
        word = at;
        if (is_one_of(last_mark, kBeforeSpace) || next.point == '\n') sentence = at;
      }
      if (is_between && is_one_of(last_mark, kAnywhere) && !is_one_of(next.point, kClosing))
        sentence = at;
    }
    previous = next.point;
    if (!is_one_of(next.point, kClosing)) last_mark = next.point;
    at += next.bytes;
  }
  return sentence > 0 ? sentence : word > 0 ? word : grapheme > 0 ? grapheme : point;
}

}  // namespace

std::vector<Window> split_windows(std::string_view text, std::size_t limit) {
  std::vector<Window> windows;
  while (text.size() > limit) {
    const std::size_t cut = is_space(character_at(text, 0).point) ? 0 : first_cut(text, limit);
    std::size_t end = cut;
    while (end < text.size() && is_space(character_at(text, end).point))
      end += character_at(text, end).bytes;
    windows.push_back({.text = text.substr(0, cut), .separator = text.substr(cut, end - cut)});
    text.remove_prefix(end);
  }
  windows.push_back({.text = text, .separator = {}});
  return windows;
}

}  // namespace imf
