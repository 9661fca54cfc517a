// The DER of the SadeedDiac-25 benchmark, by Misraj. Published figures rest on each of its rules.
#pragma once

#include <optional>
#include <string_view>

#include "score/error_rates.hpp"

namespace imf {

/// Both are over the same letters, the words' last ones included.
struct SadeedErrors {
  ErrorCount all, without_endings;
};

bool has_arabic_letter(std::u32string_view text);

/// Empty for a row that the benchmark passes over: its words or its letters are not the gold's, or
/// none is left to score.
std::optional<SadeedErrors> sadeed_errors(std::u32string_view output, std::u32string_view gold);

}  // namespace imf
