#include "score/error_rates.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "unicode/characters.hpp"

namespace imf {
namespace {

template <typename Unit>
std::size_t edit_distance(std::span<const Unit> down, std::span<const Unit> across) {
  // Outputs are mostly right, and what they share at the start costs nothing.
  const std::size_t shared = std::ranges::mismatch(down, across).in1 - down.begin();
  across = across.subspan(shared);
  std::vector<std::size_t> costs(across.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const Unit& unit : down.subspan(shared)) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i) {
      const std::size_t substituted = diagonal + (unit == across[i - 1] ? 0 : 1);
      diagonal = std::exchange(costs[i], std::min({substituted, costs[i] + 1, costs[i - 1] + 1}));
    }
  }
  return costs.back();
}

std::vector<std::u32string_view> marked_characters(std::u32string_view text) {
  std::vector<std::u32string_view> units;
  for (const auto* start = text.begin(); start != text.end(); start = units.back().end())
    units.emplace_back(start, std::find_if_not(start + 1, text.end(), is_combining_mark));
  return units;
}

}  // namespace

double ErrorCount::rate() const {
  if (length == 0) return errors == 0 ? 0 : 1;
  return static_cast<double>(errors) / static_cast<double>(length);
}

ErrorCount& ErrorCount::operator+=(const ErrorCount& other) {
  errors += other.errors;
  length += other.length;
  return *this;
}

std::vector<std::u32string_view> words_of(std::u32string_view text) {
  std::vector<std::u32string_view> words;
  for (; !(text = stripped(text)).empty(); text.remove_prefix(words.back().size()))
    words.emplace_back(text.begin(), std::ranges::find_if(text, is_python_space));
  return words;
}

ErrorCount character_errors(std::u32string_view output, std::u32string_view gold) {
  return {edit_distance<char32_t>(output, gold), gold.size()};
}

ErrorCount word_errors(std::u32string_view output, std::u32string_view gold) {
  const std::vector<std::u32string_view> words = words_of(gold);
  return {edit_distance<std::u32string_view>(words_of(output), words), words.size()};
}

ErrorCount diacritic_errors(std::u32string_view output, std::u32string_view gold) {
  const std::vector<std::u32string_view> written = marked_characters(output),
                                         right = marked_characters(gold);
  ErrorCount count{.length = right.size()};
  for (std::size_t i = 0; i < right.size(); ++i)
    count.errors += i < written.size() && written[i] == right[i] ? 0 : 1;
  return count;
}

bool loses_place(std::u32string_view output, std::u32string_view gold) {
  std::u32string written(output), right(gold);
  std::erase_if(written, is_combining_mark);
  std::erase_if(right, is_combining_mark);
  std::size_t by_position = std::max(written.size(), right.size());
  for (std::size_t i = 0; i < std::min(written.size(), right.size()); ++i)
    by_position -= written[i] == right[i] ? 1 : 0;
  return by_position > 0 && character_errors(written, right).errors < by_position;
}

}  // namespace imf
