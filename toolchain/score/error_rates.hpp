// One output against one gold text.
#pragma once

#include <string_view>
#include <vector>

namespace imf {

struct ErrorCount {
  std::size_t errors = 0, length = 0;  ///< The length is the gold's.

  /// For an empty gold, the rate is 1 if there are any errors.
  [[nodiscard]] double rate() const;
  ErrorCount& operator+=(const ErrorCount& other);
};

/// The parts between runs of white space.
std::vector<std::u32string_view> words_of(std::u32string_view text);

/// Levenshtein distances.
ErrorCount character_errors(std::u32string_view output, std::u32string_view gold);
ErrorCount word_errors(std::u32string_view output, std::u32string_view gold);

/// Compares characters with their combining marks, by position. Extra ones are ignored.
ErrorCount diacritic_errors(std::u32string_view output, std::u32string_view gold);
/// Whether a character too many or too few has shifted those that follow it.
bool loses_place(std::u32string_view output, std::u32string_view gold);

}  // namespace imf
