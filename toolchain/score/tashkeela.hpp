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
  /// The numbers of letters or of words differ, where the benchmark's own script would stop.
  bool was_aligned = false;
};

/// One of the 36 that the benchmark counts.
bool is_arabic_letter(char32_t point);
/// One of its 8 marks: the six vowels, shadda and sukun.
bool is_haraka(char32_t point);

TashkeelaErrors tashkeela_errors(std::u32string_view output, std::u32string_view gold);
/// With each shadda before its vowel, as the Arabic benchmarks write it.
std::u32string with_shadda_first(std::u32string text);

}  // namespace imf
