#pragma once

#include <string>
#include <vector>

#include "eval/test_data.hpp"
#include "imf/eval.hpp"

namespace imf {

struct Evaluation {
  EvalResult result;
  std::vector<std::string> outputs;  ///< By row.
  ScoreSheet sheet;
  std::string model, digest;  ///< As in `Outputs`.
};

/// The verdict, the scores side by side, and each model's commonest confusions and worst rows.
std::string eval_report(const std::vector<Evaluation>& evaluations, const TestData& data,
                        const EvalOptions& options, Meter& meter);

}  // namespace imf
