// Scoring models, or their saved outputs, on test data.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "imf/common.hpp"
#include "imf/inputs.hpp"
#include "imf/model.hpp"
#include "imf/report.hpp"
#include "imf/scores.hpp"

namespace imf {

struct EvalOptions {
  std::vector<std::string> models{};  ///< Zips, or ids from the model index.
  /// Saved outputs. Each file holds one model's outputs, in the order of the test data, and is
  /// scored after `models`. Here `input_column` names the column of the outputs.
  DataFile predictions{};
  DataFile test_data{};
  std::size_t limit = 0;  ///< Use only the first rows. 0: all.
  ScoreOptions scoring{};
  ModelOptions load{};
  TranslateOptions translate{};    ///< Its `raw` also compares texts as they are, row by row.
  std::filesystem::path report{};  ///< Where to write the HTML report, if anywhere.
  Progress progress{};             ///< Replaces the callbacks in `load` and `translate`.
  Invocation invocation{};
};

/// A paired bootstrap over the rows' rates, in percentage points.
struct Comparison {
  double delta = 0;                    ///< The mean of this model's minus the first model's.
  double ci95_low = 0, ci95_high = 0;  ///< From 1000 resamples.
  double p_leq0 = 0;                   ///< The fraction of resamples at or below zero.
  std::size_t n = 0;                   ///< The rows that have the score on both sides.
};

struct EvalResult {
  std::string name;             ///< The model or the file, as it was given.
  std::string method{};         ///< How the model was run. It is empty for a file of predictions.
  std::size_t samples = 0;      ///< Rows with one input count as one.
  std::size_t capped_rows = 0;  ///< Rows that the length cap cut. They are scored as they are.
  Scores scores;
  int n_best = 1;
  /// The percentage of items that have a right answer among their `n_best` outputs. It is set only
  /// if `n_best` is over 1.
  std::optional<double> top_k_accuracy{};
  std::string baseline;  ///< The first result's name. It is empty in the first result.
  std::map<Score, Comparison> comparisons;
  std::vector<std::string> failures;  ///< Each limit that was missed.
  std::vector<std::string> warnings;
  [[nodiscard]] bool passed() const { return failures.empty(); }
};

IMF_API std::string to_json(const EvalResult& result);

/// Returns a result for each model, and then one for each file of predictions.
IMF_API std::vector<EvalResult> evaluate(const EvalOptions& options);

}  // namespace imf
