#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace imf {

/// Groups rows of similar length, longest first, and returns their indices.
/// `limit(length)` is how many rows may share a batch with one of that length.
inline std::vector<std::vector<std::size_t>> plan_batches(
    const std::vector<std::size_t>& lengths, const std::function<std::size_t(std::size_t)>& limit) {
  // Every row attends over the longest one's length, so far shorter rows start a new batch.
  constexpr std::size_t kFreePadding = 64;
  std::vector<std::size_t> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t row) { return lengths[row]; });
  std::vector<std::vector<std::size_t>> batches;
  for (std::size_t longest = 0; const std::size_t row : order) {
    if (batches.empty() || batches.back().size() >= limit(longest) ||
        2 * lengths[row] + kFreePadding < longest) {
      batches.emplace_back();
      longest = lengths[row];
    }
    batches.back().push_back(row);
  }
  return batches;
}

}  // namespace imf
