// The blocks of quantized weights, on which the quantizers and the kernels must agree.
#pragma once

#include <cstdint>
#include <numeric>

namespace imf {

/// This many int4 weights share a scale.
inline constexpr std::int64_t kInt4Block = 32;

inline constexpr std::int64_t kLargestRotation = 32;

/// The size of the blocks in which vectors of this length get their Hadamard rotation; 1 for none.
inline std::int64_t rotation_size(std::int64_t length) {
  const std::int64_t size = std::gcd(length, kLargestRotation);
  return size >= 8 ? size : 1;
}

}  // namespace imf
