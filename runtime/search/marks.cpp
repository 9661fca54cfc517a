#include "search/marks.hpp"

#include <algorithm>

#include "text/diacritics.hpp"
#include "unicode/characters.hpp"
#include "unicode/normal_forms.hpp"

namespace imf {

MarkTable::MarkTable(const Classes& classes) {
  for (int id = 0; id < std::ssize(classes); ++id) {
    if (classes[id].empty()) continue;
    for (const char32_t point : code_points(classes[id])) of_classes_.insert(point);
    as_written_.emplace(classes[id], id);
    in_normal_form_.emplace(to_nfd(classes[id]), id);
  }
}

bool MarkTable::is_mark(char32_t point, MarksOff which) const {
  if (which == MarksOff::none) return false;
  if (which == MarksOff::all) return is_combining_mark(point) || of_classes_.contains(point);
  return is_diacritic(point) || (of_classes_.contains(point) && !is_letter(point));
}

std::vector<int> MarkTable::classes_with(std::string_view marks) const {
  const std::u32string wanted = code_points(marks);
  std::vector<int> ids;
  for (const auto& [text, id] : as_written_) {
    const std::u32string held = code_points(text);
    if (std::ranges::all_of(wanted, [&](char32_t mark) { return is_one_of(mark, held); }))
      ids.push_back(id);
  }
  return ids;
}

std::vector<MarkedCharacter> MarkTable::split(std::string_view text, MarksOff which) const {
  std::vector<MarkedCharacter> characters;
  while (!text.empty()) {
    std::size_t base = 0, end = 0;
    while (end < text.size()) {
      const auto [point, bytes] = first_character(text.substr(end));
      if (!is_mark(point, which)) {
        if (end > 0) break;
        base = bytes;
      }
      end += bytes;
    }
    characters.push_back({.base = text.substr(0, base), .marks = text.substr(base, end - base)});
    text.remove_prefix(end);
  }
  return characters;
}

std::optional<int> MarkTable::class_of(std::string_view marks) const {
  if (marks.empty()) return std::nullopt;
  std::u32string points = code_points(marks);
  std::erase_if(points, [&](char32_t point) { return !of_classes_.contains(point); });
  const std::string known = to_utf8(points);
  if (const auto found = as_written_.find(known); found != as_written_.end()) return found->second;
  const auto found = in_normal_form_.find(to_nfd(known));
  return found == in_normal_form_.end() ? std::nullopt : std::optional(found->second);
}

std::string bare_text(const std::vector<MarkedCharacter>& characters) {
  std::string text;
  for (const MarkedCharacter& character : characters) text += character.base;
  return text;
}

}  // namespace imf
