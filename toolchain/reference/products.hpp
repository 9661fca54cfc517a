// The reference's matmuls, which take most of its time. Eigen picks its instructions at compile
// time, so the matmuls are compiled twice.
#pragma once

#include <cstddef>

namespace imf {

template <typename Float>
struct MatrixView {
  Float* data;
  std::ptrdiff_t rows, columns, stride;
};

/// out = left * right, or left * right'.
struct MatrixProduct {
  MatrixView<float> out;
  MatrixView<const float> left, right;
  bool transposes_right;
};

void multiply_on_any_cpu(const MatrixProduct& product);
void multiply_with_avx2(const MatrixProduct& product);

}  // namespace imf
