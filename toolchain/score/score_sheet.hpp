// Every score of one model's outputs, row by row.
#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/meter.hpp"
#include "imf/eval.hpp"
#include "score/error_rates.hpp"

namespace imf {

double four_decimals(double value);

/// A row's right answers. There is at least one.
using Golds = std::span<const std::string>;

struct ScoreRules {
  /// Texts are compared as they are, as the Python tool does. Otherwise white space at their ends
  /// does not count, and canonically equal texts are equal.
  bool is_raw = false;
  Phonemes phonemes = Phonemes::automatic;

  /// The form in which a text is compared.
  [[nodiscard]] std::string leveled(std::string_view text) const;
};

class ScoreSheet {
 public:
  /// Each score uses the right answer on which the output does best.
  ScoreSheet(std::span<const std::string> outputs, std::span<const Golds> golds, ScoreRules rules,
             Meter& meter);

  /// Returns the score in percent, unrounded. The score must cover at least one row.
  [[nodiscard]] double total(Score score, Convention convention) const;
  [[nodiscard]] Scores totals(Convention convention) const;
  /// Returns nothing if the score skips that row. For exact match, the "error" is a match.
  [[nodiscard]] const std::optional<ErrorCount>& at(Score score, std::size_t row) const {
    return rows_[row].counts.at(static_cast<std::size_t>(score));
  }
  /// `baseline` holds another model's outputs for the same rows.
  [[nodiscard]] std::map<Score, Comparison> compare_with(const ScoreSheet& baseline,
                                                         Meter& meter) const;

 private:
  struct RowScores {
    std::array<std::optional<ErrorCount>, kScores.size()> counts;
    std::bitset<kScores.size()> is_out_of_step;
  };

  [[nodiscard]] RowScores score_row(std::string_view output, std::string_view gold) const;
  [[nodiscard]] std::size_t rows_with(Score score) const;
  [[nodiscard]] std::string units_of(Score score) const;
  [[nodiscard]] std::size_t rows_out_of_step(Score score) const;

  ScoreRules rules_;
  bool has_spaced_phonemes_ = false;
  std::size_t arabic_rows_ = 0;
  std::vector<RowScores> rows_;
};

}  // namespace imf
