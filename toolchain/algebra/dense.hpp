// Matrices of floats, aligned and padded so that the engine's kernels can add to them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/matrix.hpp"

namespace imf {

using native::kPanel;

/// Part of a matrix, which it does not own.
struct DenseView {
  float* values = nullptr;
  std::size_t rows = 0, columns = 0, stride = 0;

  float* operator[](std::size_t row) const { return values + row * stride; }
  [[nodiscard]] DenseView rows_between(std::size_t first, std::size_t end) const {
    return {(*this)[first], end - first, columns, stride};
  }
  [[nodiscard]] DenseView columns_between(std::size_t first, std::size_t end) const {
    return {values + first, rows, end - first, stride};
  }
};

/// A matrix that starts as zeros. Each row is padded to a whole panel, and the padding may be
/// written.
class Dense : public DenseView {
 public:
  Dense() = default;
  Dense(std::size_t rows, std::size_t columns);
  /// `flat` is [rows, columns].
  Dense(std::span<const float> flat, std::size_t columns);
  Dense(Dense&&) = default;
  Dense& operator=(Dense&&) = default;

  [[nodiscard]] std::vector<float> flat() const;

 private:
  struct alignas(native::kCacheLine) Line {
    std::array<float, native::kCacheLine / sizeof(float)> values;
  };

  // The engine's buffers would round each of the many matrices up to whole huge pages.
  std::vector<Line> memory_;
};

/// Adds `factor` times `from` to `to`, over one panel's width.
inline void add_multiple(float* __restrict to, const float* __restrict from, float factor) {
  for (std::size_t i = 0; i < kPanel; ++i) to[i] += factor * from[i];
}

void copy_into(const DenseView& from, const DenseView& to);
void add_into(const DenseView& from, const DenseView& to);
/// The order of the sum is fixed, and allows vectorization.
float dot(const float* one, const float* other, std::size_t count);
Dense transpose_of(const DenseView& matrix);
/// Copies the upper triangle to the lower.
void mirror(const DenseView& square);

}  // namespace imf
