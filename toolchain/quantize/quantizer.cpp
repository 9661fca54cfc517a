#include "quantize/quantizer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "base/cpu.hpp"
#include "tensors/transpose.hpp"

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

/// The nearest number with `bits` bits after its leading one.
float with_few_bits(float value, unsigned bits) {
  const std::uint32_t unit = 1U << (23 - bits);
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + unit / 2) & ~(unit - 1));
}

/// Rounds to 8 significant bits, which fp16 holds exactly over 32 powers of two.
float coarse(float value) { return with_few_bits(value, 7); }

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

float int8_scale(std::span<const float> row, float step) {
  // Rounding adds less than 1 to a pair's sum, so the rounded sum stays below 128.
  const float finest = std::max(largest_pair_sum(row) / 126.9F, kSmallestScale);
  if (step == 0) return finest;
  // In a narrow matrix the scales would take a bit for each weight, unless they compress too.
  const float stored = with_few_bits(step / kActivationLevels, 2);
  return std::max(finest, stored * kActivationLevels);
}

Int8Rows int8_rows(std::span<const float> rows, std::size_t columns, std::span<const float> steps) {
  Int8Rows result{.values = std::vector<std::int8_t>(rows.size()), .scales = {}};
  for (std::size_t start = 0; start < rows.size(); start += columns) {
    const auto row = rows.subspan(start, columns);
    const float scale = int8_scale(row, steps.empty() ? 0 : steps[start / columns]);
    std::ranges::transform(row, &result.values[start], [inverse = 1 / scale](float value) {
      return static_cast<std::int8_t>(static_cast<int>(std::nearbyint(value * inverse)));
    });
    result.scales.push_back(scale);
  }
  return result;
}

/// Rounds again with error feedback, and keeps the scales. Feedback moves weights, so here the
/// bound on pairs has to be enforced.
void round_again(Int8Rows& rounded, std::span<const float> rows, std::size_t columns,
                 const Feedback& feedback) {
  const std::size_t outputs = rounded.scales.size();
  std::vector<std::int8_t> levels(rows.size());  // [inputs, outputs], in the order of the work.
  feedback.apply(rows, [&](std::size_t input, std::size_t output, float wish, const DenseView&) {
    std::int8_t* const stored = &levels[input * outputs + output];
    const bool follows_partner = input % 2 == 0 && input + 1 < columns;
    const auto most = static_cast<float>(127 - (follows_partner ? std::abs(stored[outputs]) : 0));
    const float scale = rounded.scales[output];
    const float level = std::min(std::max(std::nearbyint(wish / scale), -most), most);
    *stored = static_cast<std::int8_t>(level);
    return level * scale;
  });
  rounded.values = transposed<std::int8_t>(levels, columns, outputs);
}

/// Before the scales are brought into fp16's range.
struct Int4Blocks {
  std::vector<std::uint8_t> nibbles;
  std::vector<float> scales;
};

Int4Blocks int4_blocks(std::span<const float> rows, std::size_t columns) {
  Int4Blocks result;
  for (std::size_t start = 0; start < rows.size(); start += columns) {
    for (std::size_t at = 0; at < columns; at += kInt4Block) {
      Block block{};
      std::copy_n(&rows[start + at], std::min(block.size(), columns - at), block.begin());
      const float inverse = 1 / result.scales.emplace_back(best_scale(block));
      std::array<std::uint8_t, kInt4Block / 2> packed{};
      for (std::size_t i = 0; i < packed.size(); ++i) {
        packed[i] = static_cast<std::uint8_t>(nearest_level(block[2 * i], inverse) + 8 +
                                              16 * (nearest_level(block[2 * i + 1], inverse) + 8));
      }
      result.nibbles.insert(result.nibbles.end(), packed.begin(), packed.end());
    }
  }
  return result;
}

/// A block gets its scale only when it is reached, since feedback has moved its weights by then.
Int4Blocks int4_blocks(std::span<const float> rows, std::size_t columns, const Feedback& feedback) {
  const std::size_t in_row = native::divide_up(columns, kInt4Block);
  const std::size_t count = rows.size() / columns * in_row;
  Int4Blocks result{std::vector<std::uint8_t>(count * kInt4Block / 2, 0x88),
                    std::vector<float>(count)};
  feedback.apply(
      rows, [&](std::size_t input, std::size_t output, float wish, const DenseView& wishes) {
        const std::size_t index = output * in_row + input / kInt4Block, place = input % kInt4Block;
        float& scale = result.scales[index];
        if (place + 1 == kInt4Block || input + 1 == columns) {
          Block block{};
          for (std::size_t at = 0; at < place; ++at) block[at] = *wishes[input - place + at];
          block[place] = wish;
          scale = best_scale(block);
        }
        const float level = nearest_level(wish, 1 / scale);
        result.nibbles[(index * kInt4Block + place) / 2] +=
            static_cast<int>(level) * (place % 2 == 0 ? 1 : 16);
        return level * scale;
      });
  return result;
}

}  // namespace

Int8Rows quantize_int8(std::span<const float> rows, std::size_t columns,
                       std::span<const float> steps, const Feedback* feedback) {
  Int8Rows rounded = vectorized([&] { return int8_rows(rows, columns, steps); });
  if (feedback != nullptr) round_again(rounded, rows, columns, *feedback);
  return rounded;
}

Int4Rows quantize_int4(std::span<const float> rows, std::size_t columns, const Feedback* feedback) {
  Int4Blocks blocks = feedback != nullptr ? int4_blocks(rows, columns, *feedback)
                                          : vectorized([&] { return int4_blocks(rows, columns); });
  constexpr int kLargestHalfExponent = 15;
  const auto [low, high] = std::ranges::minmax(blocks.scales);
  const float unit = std::ldexp(1.0F, std::ilogb(std::max(-low, high)) - kLargestHalfExponent);
  Int4Rows result{.nibbles = std::move(blocks.nibbles), .scales = {}, .scale_unit = unit};
  vectorized([&] {
    for (const float scale : blocks.scales)
      result.scales.push_back(static_cast<_Float16>(scale / unit));
  });
  return result;
}

void coarsen(std::vector<float>& rows, std::size_t columns, std::span<const float> steps,
             const Feedback* feedback) {
  const auto round = [&](std::size_t column, std::size_t row, float wish,
                         const DenseView& /*wishes*/) {
    const float unit = with_few_bits(std::max(steps[row], kSmallestScale), 0);
    // Adding zero turns -0 into 0, which leaves one symbol fewer to compress.
    return rows[row * columns + column] = std::nearbyint(wish / unit) * unit + 0.0F;
  };
  if (feedback != nullptr) return feedback->apply(rows, round);
  for (std::size_t at = 0; at < rows.size(); ++at) round(at % columns, at / columns, rows[at], {});
}

}  // namespace imf
