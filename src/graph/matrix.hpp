// The loops that turn checkpoint matrices into stored weights.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace imf::graph {

/// Transposes each [rows, columns] matrix of a stack, converting its elements to `To`.
template <typename To, typename From>
std::vector<To> transposed(const std::vector<From>& stack, std::size_t rows, std::size_t columns) {
  constexpr std::size_t kTile = 16;
  std::vector<To> result(stack.size());
  for (std::size_t base = 0; base < stack.size(); base += rows * columns) {
    const From* in = stack.data() + base;
    To* out = result.data() + base;
    for (std::size_t top = 0; top < rows; top += kTile) {
      const std::size_t bottom = std::min(top + kTile, rows);
      for (std::size_t column = 0; column < columns; ++column) {
        for (std::size_t row = top; row < bottom; ++row) {
          out[column * rows + row] = static_cast<To>(in[row * columns + column]);
        }
      }
    }
  }
  return result;
}

/// The size of the blocks in which vectors of this length are rotated; 1 for no rotation.
std::int64_t rotation_size(std::int64_t length);
/// The [size, size] Hadamard matrix of ones and minus ones.
std::vector<float> hadamard(std::int64_t size);
/// Multiplies each block of `size` values by the inverse of `hadamard(size)`.
void counter_rotate(std::vector<float>& values, std::int64_t size);

struct Int8Rows {
  std::vector<std::int8_t> values;
  std::vector<float> scales;  ///< One per row.
};

/// Scales each row so that no pair of neighbours sums past 127 in magnitude. Without VNNI, x86
/// adds two u8 x s8 products in 16 bits, and larger pairs would saturate.
Int8Rows quantize_int8(const std::vector<float>& rows, std::size_t columns);

inline constexpr std::int64_t kInt4Block = 32;

struct Int4Rows {
  std::vector<std::uint8_t> nibbles;  ///< [rows, blocks, 16], low nibble first, zero at 8.
  std::vector<_Float16> scales;       ///< [rows, blocks], in multiples of `scale_unit`.
  float scale_unit = 1;  ///< The power of two that brings the scales into fp16's range.
};

Int4Rows quantize_int4(const std::vector<float>& rows, std::size_t columns);

}  // namespace imf::graph
