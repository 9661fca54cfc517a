// The DER and WER of the Tashkeela benchmark, by Fadel and others. Published figures rest on each
// of its rules.
#pragma once

#include <string>
#include <string_view>

#include "score/error_rates.hpp"

namespace imf {

inline constexpr char32_t kShadda = 0x651;

struct TashkeelaErrors {
  ErrorCount letters{}, letters_without_endings{}, words{}, words_without_endings{};
  /// True if the numbers of letters or of words differ, where the benchmark's own script would
  /// stop.
  bool was_aligned = false;
};

/// Whether it is one of the 36 letters that the benchmark counts.
bool is_arabic_letter(char32_t point);
/// Whether it is one of the benchmark's 8 marks: the six vowels, shadda and sukun.
bool is_haraka(char32_t point);

TashkeelaErrors tashkeela_errors(std::u32string_view output, std::u32string_view gold);
/// Puts each shadda before its vowel, as the Arabic benchmarks write it.
std::u32string with_shadda_first(std::u32string text);

}  // namespace imf
