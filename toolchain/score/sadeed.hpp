// The DER of the SadeedDiac-25 benchmark, by Misraj. Published figures rest on each of its rules.
#pragma once

#include <optional>
#include <string_view>

#include "score/error_rates.hpp"

namespace imf {

/// Both counts are over the same letters, including the last letter of each word.
struct SadeedErrors {
  ErrorCount all, without_endings;
};

bool has_arabic_letter(std::u32string_view text);

/// Returns nothing for a row that the benchmark skips, because its words or letters are not the
/// gold's, or no letter is left to score.
std::optional<SadeedErrors> sadeed_errors(std::u32string_view output, std::u32string_view gold);

}  // namespace imf
