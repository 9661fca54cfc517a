#include "checkpoint/low_rank.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/cpu.hpp"

namespace imf {
namespace {

void add_multiple(std::span<float> sums, float factor, const float* values) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = std::fma(factor, values[i], sums[i]);
}

}  // namespace

// The order of each sum is that of Eigen's AVX2 matmul, so that the digests in existing zips stay
// valid. In the columns left over after its tiles of 24 and 16, Eigen sums the even and the odd
// terms separately, except for the terms beyond a multiple of 8.
void add_low_rank(std::vector<float>& weight, std::size_t rank, float scale,
                  const std::vector<float>& left, const std::vector<float>& right) {
  const std::size_t rows = left.size() / rank, columns = right.size() / rank;
  std::vector<float> sums(columns), odd_sums(columns % 24 % 16);
  const std::size_t tiled = columns - odd_sums.size();
  vectorized([&] {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t apart = row < rows / 4 * 4 ? rank / 8 * 8 : 0;
      std::ranges::fill(sums, 0);
      std::ranges::fill(odd_sums, 0);
      for (std::size_t k = 0; k < rank; ++k) {
        const float factor = left[row * rank + k], *terms = &right[k * columns];
        const bool is_apart = k < apart && k % 2 == 1;
        add_multiple(std::span(sums).first(is_apart ? tiled : columns), factor, terms);
        if (is_apart) add_multiple(odd_sums, factor, terms + tiled);
        if (k + 1 == apart) add_multiple(std::span(sums).subspan(tiled), 1, odd_sums.data());
      }
      add_multiple(std::span(weight).subspan(row * columns, columns), scale, sums.data());
    }
  });
}

void set_row_lengths(std::vector<float>& weight, const std::vector<float>& lengths) {
  const std::size_t columns = weight.size() / lengths.size();
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    const std::span<float> values = std::span(weight).subspan(row * columns, columns);
    double squares = 0;
    for (const double value : values) squares += value * value;
    const float factor = lengths[row] / static_cast<float>(std::sqrt(squares));
    for (float& value : values) value *= factor;
  }
}

}  // namespace imf
