// Quality limits, and scores as JSON.
#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.hpp"
#include "imf/scores.hpp"

namespace imf {

/// Throws UsageError for a limit that is no percentage.
void check_limits(const ScoreOptions& options);
/// A failure for each limit that the scores miss.
std::vector<std::string> missed_limits(const Scores& scores, const ScoreOptions& options);

/// Each score by its name, and then their `conventions`, `units` and `rows_out_of_step`.
OrderedJson scores_json(const Scores& scores);

}  // namespace imf
