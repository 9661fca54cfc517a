#pragma once

#include <algorithm>
#include <vector>

namespace imf {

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

}  // namespace imf
