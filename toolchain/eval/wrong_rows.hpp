// The parts of a report that compare outputs with their gold.
#pragma once

#include <string>
#include <vector>

#include "eval/test_data.hpp"
#include "report/page.hpp"

namespace imf {

struct ScoredOutputs {
  const TestData& data;
  const std::vector<std::string>& outputs;  ///< By row.
  const ScoreSheet& sheet;

  /// The closest gold and the output, as they were compared.
  [[nodiscard]] std::pair<std::string, std::string> compared_texts(std::size_t row) const;
};

/// The row's line, and its file if there are several.
std::string place_html(const TestData& data, const Record& row);
/// Describes the data's files, the number of its rows and their digest.
std::string data_html(const TestData& data);
/// A `figure_cell` that says whether the scores meet this limit.
std::string limit_cell(const Scores& scores, Score score, double limit);

/// A heading, and the rows that do most harm to the score. Empty if none does any.
std::string worst_rows(const ScoredOutputs& scored, Score score, std::string_view heading_end);
/// Returns `worst_rows` for each limit that the scores miss.
std::string rows_behind_limits(const ScoredOutputs& scored, const ScoreOptions& options,
                               const Invocation& invocation);

}  // namespace imf
