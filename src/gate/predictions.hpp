// A model's outputs, saved in a file.
#pragma once

#include <string>
#include <vector>

#include "gate/test_data.hpp"
#include "imf/eval.hpp"

namespace imf {

/// Edit distances take the square of this.
inline constexpr std::size_t kMaxScoredBytes = 1 << 16;

struct Outputs {
  std::vector<std::string> texts;  ///< One for each row of the test data.
  std::size_t capped = 0;
  std::vector<std::string> warnings;
  std::string method{};
};

/// `path` is one of the options' predictions. Throws unless it has one for each row.
Outputs read_predictions(const fs::path& path, const TestData& data, const EvalOptions& options);

}  // namespace imf
