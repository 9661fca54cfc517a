#include "quantize/rotation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/cpu.hpp"

namespace imf {
namespace {

template <std::size_t kSize>
void counter_rotate_blocks(std::vector<float>& values) {
  for (std::size_t start = 0; start < values.size(); start += kSize) {
    // Every stage has the same access pattern, which the vectorizer handles well.
    std::array<float, kSize> block{};
    std::copy_n(&values[start], kSize, block.begin());
    for (std::size_t stage = 1; stage < kSize; stage *= 2) {
      std::array<float, kSize> mixed{};
      for (std::size_t i = 0; i < kSize / 2; ++i) {
        mixed[i] = block[2 * i] + block[2 * i + 1];
        mixed[i + kSize / 2] = block[2 * i] - block[2 * i + 1];
      }
      block = mixed;
    }
    for (std::size_t i = 0; i < kSize; ++i) values[start + i] = block[i] / kSize;
  }
}

}  // namespace

std::vector<float> hadamard(std::int64_t size) {
  std::vector<float> matrix(size * size);
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    matrix[i] = std::popcount((i / size) & (i % size)) % 2 == 0 ? 1 : -1;
  }
  return matrix;
}

void counter_rotate(std::vector<float>& values, std::int64_t size) {
  vectorized([&] {
    if (size == 32) counter_rotate_blocks<32>(values);
    if (size == 16) counter_rotate_blocks<16>(values);
    if (size == 8) counter_rotate_blocks<8>(values);
  });
}

}  // namespace imf
