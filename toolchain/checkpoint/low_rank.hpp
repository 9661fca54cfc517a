// LoRA's arithmetic. Zips record a digest of the merged weights, so its bits may depend on neither
// the machine nor the release.
#pragma once

#include <cstddef>
#include <vector>

namespace imf {

/// weight [rows, columns] += scale * left [rows, rank] * right [rank, columns]
void add_low_rank(std::vector<float>& weight, std::size_t rank, float scale,
                  const std::vector<float>& left, const std::vector<float>& right);

/// DoRA: gives each row of the weight its own length.
void set_row_lengths(std::vector<float>& weight, const std::vector<float>& lengths);

}  // namespace imf
