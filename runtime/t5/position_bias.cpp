#include "t5/position_bias.hpp"

#include <algorithm>
#include <cmath>

namespace imf {
namespace {

// Some distances lie exactly on a bucket's edge, so this rounds to fp32 wherever transformers does.
std::int64_t bucket_of(std::int64_t distance, std::int64_t buckets, std::int64_t max_distance) {
  const std::int64_t exact = buckets / 2;
  if (distance < exact) return distance;
  const float ratio = static_cast<float>(distance) / static_cast<float>(exact);
  const double span = std::log(static_cast<double>(max_distance) / static_cast<double>(exact));
  const float share =
      static_cast<float>(std::log(static_cast<double>(ratio))) / static_cast<float>(span);
  const auto offset = static_cast<std::int64_t>(share * static_cast<float>(buckets - exact));
  return std::min(exact + offset, buckets - 1);
}

}  // namespace

std::int64_t farthest_ahead(const Config& config, bool causal) {
  return causal ? 1 : config.max_distance;
}

std::vector<float> position_table(const Config& config, const std::vector<float>& by_bucket,
                                  bool causal) {
  const std::int64_t buckets = causal ? config.num_buckets : config.num_buckets / 2;
  std::vector<float> table;
  for (std::int64_t head = 0; head < config.num_heads; ++head) {
    for (std::int64_t ahead = -config.max_distance; ahead <= farthest_ahead(config, causal);
         ++ahead) {
      const std::int64_t bucket =
          (ahead > 0 ? buckets : 0) + bucket_of(std::abs(ahead), buckets, config.max_distance);
      table.push_back(causal && ahead > 0 ? kMasked : by_bucket[bucket * config.num_heads + head]);
    }
  }
  return table;
}

}  // namespace imf
