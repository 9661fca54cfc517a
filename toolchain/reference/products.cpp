#include "reference/products.hpp"

#include <Eigen/Core>

#ifndef IMF_MULTIPLY
#define IMF_MULTIPLY multiply_on_any_cpu
#endif

namespace imf {

void IMF_MULTIPLY(const MatrixProduct& product) {
  using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto read = [](MatrixView<const float> view) {
    return Eigen::Map<const Rows, 0, Eigen::OuterStride<>>(view.data, view.rows, view.columns,
                                                           Eigen::OuterStride<>(view.stride));
  };
  const auto& [data, rows, columns, stride] = product.out;
  Eigen::Map<Rows, 0, Eigen::OuterStride<>> out(data, rows, columns, Eigen::OuterStride<>(stride));
  if (product.transposes_right) {
    out.noalias() = read(product.left) * read(product.right).transpose();
  } else {
    out.noalias() = read(product.left) * read(product.right);
  }
}

}  // namespace imf
