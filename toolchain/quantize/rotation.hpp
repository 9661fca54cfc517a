// The Hadamard rotation, which spreads each outlier over its block before quantization.
#pragma once

#include <cstdint>
#include <vector>
#include "t5/blocks.hpp"

namespace imf {

/// The [size, size] Hadamard matrix of ones and minus ones.
std::vector<float> hadamard(std::int64_t size);
/// Multiplies each block of `size` values by the inverse of `hadamard(size)`.
void counter_rotate(std::vector<float>& values, std::int64_t size);

}  // namespace imf
