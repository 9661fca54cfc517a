// A model's outputs, saved in a file.
#pragma once

#include <string>
#include <vector>

#include "eval/test_data.hpp"
#include "imf/eval.hpp"

namespace imf {

/// The time for an edit distance grows with the square of this limit.
inline constexpr std::size_t kMaxScoredBytes = 1 << 16;

struct Outputs {
  std::vector<std::string> texts;  ///< One for each row of the test data.
  std::size_t capped = 0;
  std::vector<std::string> warnings;
  std::string method{};
  std::string model{}, digest{};  ///< Its id with its precision, and its digest. Empty for a file.
  /// For each row, the further outputs that were asked for.
  std::vector<std::vector<std::string>> runners_up{};
};

/// `path` is one of the options' predictions. The file has an output for each row, or one for each
/// distinct input, which is then repeated for the rows with that input.
Outputs read_predictions(const fs::path& path, const TestData& data, const EvalOptions& options);

}  // namespace imf
