// The Hadamard rotation, which spreads each outlier over its block before quantization.
#pragma once

#include <cstdint>
#include <vector>

namespace imf {

/// The size of the blocks in which vectors of this length are rotated; 1 for no rotation.
std::int64_t rotation_size(std::int64_t length);
/// The [size, size] Hadamard matrix of ones and minus ones.
std::vector<float> hadamard(std::int64_t size);
/// Multiplies each block of `size` values by the inverse of `hadamard(size)`.
void counter_rotate(std::vector<float>& values, std::int64_t size);

}  // namespace imf
