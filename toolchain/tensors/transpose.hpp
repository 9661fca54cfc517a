#pragma once

#include <algorithm>
#include <vector>

#include "base/cpu.hpp"

namespace imf {

/// This many rows at a time fill a cache line of each row of the result.
inline constexpr std::size_t kTransposedRows = 16;

/// Writes a few rows as columns of a matrix whose rows are `stride` apart.
template <typename To, typename From>
void transpose_strip(const From* in, std::size_t rows, std::size_t columns, To* out,
                     std::size_t stride) {
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row)
      out[column * stride + row] = static_cast<To>(in[row * columns + column]);
  }
}

/// Transposes each [rows, columns] matrix of a stack, converting its elements to `To`.
template <typename To, typename From>
std::vector<To> transposed(const std::vector<From>& stack, std::size_t rows, std::size_t columns) {
  std::vector<To> result(stack.size());
  vectorized([&] {
    for (std::size_t base = 0; base < stack.size(); base += rows * columns) {
      for (std::size_t top = 0; top < rows; top += kTransposedRows) {
        transpose_strip(stack.data() + base + top * columns, std::min(kTransposedRows, rows - top),
                        columns, result.data() + base + top, rows);
      }
    }
  });
  return result;
}

}  // namespace imf
