#include "algebra/dense.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace imf {
namespace {

/// Calls visit(row, column) in squares that fit the cache, whichever way they are read.
template <typename Visit>
void in_tiles(const DenseView& matrix, const Visit& visit) {
  constexpr std::size_t kTile = 32;
  for (std::size_t top = 0; top < matrix.rows; top += kTile) {
    for (std::size_t left = 0; left < matrix.columns; left += kTile) {
      for (std::size_t row = top; row < std::min(top + kTile, matrix.rows); ++row) {
        for (std::size_t column = left; column < std::min(left + kTile, matrix.columns); ++column)
          visit(row, column);
      }
    }
  }
}

}  // namespace

// One more cache line keeps a column's values out of each other's cache sets.
Dense::Dense(std::size_t rows, std::size_t columns)
    : DenseView{nullptr, rows, columns,
                native::padded(columns) + native::kCacheLine / sizeof(float)} {
  memory_.resize(rows * stride * sizeof(float) / sizeof(Line));
  values = reinterpret_cast<float*>(memory_.data());
}

Dense::Dense(std::span<const float> flat, std::size_t columns)
    : Dense(flat.size() / columns, columns) {
  for (std::size_t row = 0; row < rows; ++row)
    std::copy_n(&flat[row * columns], columns, (*this)[row]);
}

std::vector<float> Dense::flat() const {
  std::vector<float> all(rows * columns);
  copy_into(*this, {all.data(), rows, columns, columns});
  return all;
}

void copy_into(const DenseView& from, const DenseView& to) {
  for (std::size_t row = 0; row < from.rows; ++row) std::copy_n(from[row], from.columns, to[row]);
}

float dot(const float* one, const float* other, std::size_t count) {
  std::array<float, 16> lanes{};
  std::size_t at = 0;
  for (; at + lanes.size() <= count; at += lanes.size()) {
    for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] += one[at + i] * other[at + i];
  }
  float sum = 0;
  for (; at < count; ++at) sum += one[at] * other[at];
  for (const float lane : lanes) sum += lane;
  return sum;
}

void add_into(const DenseView& from, const DenseView& to) {
  for (std::size_t row = 0; row < from.rows; ++row)
    std::transform(from[row], from[row] + from.columns, to[row], to[row], std::plus());
}

Dense transpose_of(const DenseView& matrix) {
  Dense result(matrix.columns, matrix.rows);
  in_tiles(matrix,
           [&](std::size_t row, std::size_t column) { result[column][row] = matrix[row][column]; });
  return result;
}

void mirror(const DenseView& square) {
  in_tiles(square, [&](std::size_t row, std::size_t column) {
    if (column < row) square[row][column] = square[column][row];
  });
}

}  // namespace imf
