// T5's relative position bias, as a table over clipped distances.
#pragma once

#include <vector>

#include "t5/config.hpp"

namespace imf {

/// T5's scores are unscaled and can be huge, so a mask must be too. Twice this is still finite.
inline constexpr float kMasked = -1e30F;

/// The table covers key position minus query position, from -max_distance to this.
std::int64_t farthest_ahead(const Config& config, bool causal);

/// From [buckets, heads] to [heads, distances]. A causal table masks every key ahead.
std::vector<float> position_table(const Config& config, const std::vector<float>& by_bucket,
                                  bool causal);

}  // namespace imf
