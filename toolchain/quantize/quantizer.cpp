#include "quantize/quantizer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "base/cpu.hpp"

namespace imf {
namespace {

// Below this a row is as good as zero, and the inverse of its scale could overflow.
constexpr float kSmallestScale = 1e-30F;

// Floats that are not negative order as their bits do, and an integer maximum vectorizes.
float largest_pair_sum(std::span<const float> row) {
  auto largest = std::bit_cast<std::uint32_t>(std::abs(row.back()));
  for (std::size_t pair = 0; pair < row.size() / 2; ++pair) {
    const float sum = std::abs(row[2 * pair]) + std::abs(row[2 * pair + 1]);
    largest = std::max(largest, std::bit_cast<std::uint32_t>(sum));
  }
  return std::bit_cast<float>(largest);
}

using Block = std::array<float, kInt4Block>;

/// Rounds to 8 significant bits, which fp16 holds exactly over 32 powers of two.
float coarse(float value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x8000U) & 0xffff0000U);
}

float nearest_level(float value, float inverse_scale) {
  return std::min(std::max(std::nearbyint(value * inverse_scale), -8.0F), 7.0F);
}

float squared_error(const Block& block, float scale) {
  std::array<float, 8> lanes{};
  for (std::size_t start = 0; start < block.size(); start += lanes.size()) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      const float value = block[start + lane];
      const float error = value - nearest_level(value, 1 / scale) * scale;
      lanes[lane] += error * error;
    }
  }
  return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
}

/// The largest value goes to about -8, the level that has no positive twin. A few nearby scales
/// are tried, since clipping it a little often fits the other 31 better.
float best_scale(const Block& block) {
  const auto [low, high] = std::ranges::minmax(block);
  const float extreme = -low > high ? low : high;
  float best = coarse(kSmallestScale);
  if (std::abs(extreme) < kSmallestScale) return best;
  float least_error = INFINITY;
  for (const float level : {8.0F, 7.1F, 7.4F, 7.7F, 8.3F, 8.6F, 8.9F}) {
    const float scale = coarse(extreme / -level);
    if (const float error = squared_error(block, scale); error < least_error || level == 8) {
      least_error = error;
      best = scale;
    }
  }
  return best;
}

Int8Rows int8_rows(const std::vector<float>& rows, std::size_t columns) {
  Int8Rows result{.values = std::vector<std::int8_t>(rows.size()), .scales = {}};
  for (std::size_t start = 0; start < rows.size(); start += columns) {
    const auto row = std::span(rows).subspan(start, columns);
    // Rounding adds less than 1 to a pair's sum, so the rounded sum stays below 128.
    const float scale = std::max(largest_pair_sum(row) / 126.9F, kSmallestScale);
    std::ranges::transform(row, &result.values[start], [inverse = 1 / scale](float value) {
      return static_cast<std::int8_t>(static_cast<int>(std::nearbyint(value * inverse)));
    });
    result.scales.push_back(scale);
  }
  return result;
}

Int4Rows int4_rows(const std::vector<float>& rows, std::size_t columns) {
  Int4Rows result;
  std::vector<float> scales;
  float largest = 0;
  for (std::size_t start = 0; start < rows.size(); start += columns) {
    for (std::size_t at = 0; at < columns; at += kInt4Block) {
      Block block{};
      std::copy_n(&rows[start + at], std::min(block.size(), columns - at), block.begin());
      scales.push_back(best_scale(block));
      largest = std::max(largest, std::abs(scales.back()));
      const float inverse = 1 / scales.back();
      std::array<std::uint8_t, kInt4Block / 2> packed{};
      for (std::size_t i = 0; i < packed.size(); ++i) {
        packed[i] = static_cast<std::uint8_t>(nearest_level(block[2 * i], inverse) + 8 +
                                              16 * (nearest_level(block[2 * i + 1], inverse) + 8));
      }
      result.nibbles.insert(result.nibbles.end(), packed.begin(), packed.end());
    }
  }
  constexpr int kLargestHalfExponent = 15;
  result.scale_unit = std::ldexp(1.0F, std::ilogb(largest) - kLargestHalfExponent);
  for (const float scale : scales)
    result.scales.push_back(static_cast<_Float16>(scale / result.scale_unit));
  return result;
}

}  // namespace

Int8Rows quantize_int8(const std::vector<float>& rows, std::size_t columns) {
  return vectorized([&] { return int8_rows(rows, columns); });
}

Int4Rows quantize_int4(const std::vector<float>& rows, std::size_t columns) {
  return vectorized([&] { return int4_rows(rows, columns); });
}

}  // namespace imf
