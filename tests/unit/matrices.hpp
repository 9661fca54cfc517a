#pragma once

#include <random>

#include "algebra/dense.hpp"

namespace imf {

inline Dense random_matrix(std::size_t rows, std::size_t columns, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(rows * columns);
  for (float& value : values) value = normal(random);
  return {values, columns};
}

/// a^T b, in plain loops.
inline Dense slow_product(const DenseView& a, const DenseView& b) {
  Dense out(a.columns, b.columns);
  for (std::size_t term = 0; term < a.rows; ++term) {
    for (std::size_t row = 0; row < out.rows; ++row) {
      for (std::size_t i = 0; i < out.columns; ++i) out[row][i] += a[term][row] * b[term][i];
    }
  }
  return out;
}

inline float largest_gap(const DenseView& one, const DenseView& other) {
  float gap = 0;
  for (std::size_t row = 0; row < one.rows; ++row) {
    for (std::size_t i = 0; i < one.columns; ++i) {
      const float own = std::abs(one[row][i] - other[row][i]);
      gap = own <= gap || std::isnan(gap) ? gap : own;
    }
  }
  return gap;
}

}  // namespace imf
