// Rounding the rows of a matrix to 8 or 4 bits.
#pragma once

#include <cstdint>
#include <vector>
#include "t5/blocks.hpp"

namespace imf {

struct Int8Rows {
  std::vector<std::int8_t> values;
  std::vector<float> scales;  ///< One per row.
};

/// Scales each row so that no pair of neighbours sums past 127 in magnitude. Without VNNI, x86
/// adds two u8 x s8 products in 16 bits, and larger pairs would saturate.
Int8Rows quantize_int8(const std::vector<float>& rows, std::size_t columns);

struct Int4Rows {
  std::vector<std::uint8_t> nibbles;  ///< [rows, blocks, 16], low nibble first, zero at 8.
  std::vector<_Float16> scales;       ///< [rows, blocks], in multiples of `scale_unit`.
  float scale_unit = 1;  ///< The power of two that brings the scales into fp16's range.
};

Int4Rows quantize_int4(const std::vector<float>& rows, std::size_t columns);

}  // namespace imf
