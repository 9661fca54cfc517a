// Quality limits, and scores as JSON.
#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.hpp"
#include "imf/scores.hpp"

namespace imf {

/// Throws UsageError for a limit that is no percentage.
void check_limits(const ScoreOptions& options);
/// Returns the limit as a message names it, with its value.
std::string limit_option(Score score, double limit);
/// Whether the score skipped so many rows that it cannot meet any limit.
bool is_mostly_passed_over(const ScoreValue& value);
/// Why the scores miss this limit. Empty if they meet it.
std::string missed_limit(const Scores& scores, Score score, double limit);
/// A failure for each limit that the scores miss.
std::vector<std::string> missed_limits(const Scores& scores, const ScoreOptions& options);

/// Each score by its name, and then their `conventions`, `units` and `rows_out_of_step`.
OrderedJson scores_json(const Scores& scores);

}  // namespace imf
