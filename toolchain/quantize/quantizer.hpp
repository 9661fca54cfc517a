// Rounding the rows of a matrix to 8 or 4 bits.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "quantize/feedback.hpp"
#include "t5/blocks.hpp"

namespace imf {

/// An activation's largest magnitude becomes this integer. The stored int8 scales make up for it.
inline constexpr float kActivationLevels = 127;

struct Int8Rows {
  std::vector<std::int8_t> values;
  std::vector<float> scales;  ///< One per row.
};

/// Scales each row so that no pair of neighbours sums past 127 in magnitude. Without VNNI, x86 adds
/// two u8 x s8 products in 16 bits, and larger pairs would saturate. With `steps`, one for each
/// row, the grid is about that coarse. `feedback` may be null, here and in the functions below.
Int8Rows quantize_int8(std::span<const float> rows, std::size_t columns,
                       std::span<const float> steps = {}, const Feedback* feedback = nullptr);

struct Int4Rows {
  std::vector<std::uint8_t> nibbles;  ///< [rows, blocks, 16], low nibble first, zero at 8.
  std::vector<_Float16> scales;       ///< [rows, blocks], in multiples of `scale_unit`.
  float scale_unit = 1;  ///< The power of two that brings the scales into fp16's range.
};

Int4Rows quantize_int4(std::span<const float> rows, std::size_t columns,
                       const Feedback* feedback = nullptr);

/// Coarsens a table that stays in floats. Each row is rounded to multiples of a power of two, so
/// that the low bits are zeros, which the zip compresses.
void coarsen(std::vector<float>& rows, std::size_t columns, std::span<const float> steps,
             const Feedback* feedback);

}  // namespace imf
