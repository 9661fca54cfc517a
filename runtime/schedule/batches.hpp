#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace imf {

/// Every row is padded to the longest row's length, so a far shorter row belongs in another batch.
inline bool is_far_shorter(std::size_t length, std::size_t longest) {
  constexpr std::size_t kFreePadding = 64;
  return 2 * length + kFreePadding < longest;
}

/// Groups rows of similar length, longest first, and returns their indices.
/// `limit(length)` is how many rows may share a batch with one of that length.
inline std::vector<std::vector<std::size_t>> plan_batches(
    const std::vector<std::size_t>& lengths, const std::function<std::size_t(std::size_t)>& limit) {
  std::vector<std::size_t> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t row) { return lengths[row]; });
  std::vector<std::vector<std::size_t>> batches;
  for (std::size_t longest = 0; const std::size_t row : order) {
    if (batches.empty() || batches.back().size() >= limit(longest) ||
        is_far_shorter(lengths[row], longest)) {
      batches.emplace_back();
      longest = lengths[row];
    }
    batches.back().push_back(row);
  }
  return batches;
}

}  // namespace imf
