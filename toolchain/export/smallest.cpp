#include "export/smallest.hpp"

#include <algorithm>
#include <cmath>

#include "export/shrink_options.hpp"

namespace imf {

// The search first bisects the bits of the whole model. Then it trades neurons for bits, for as
// long as that gives a smaller zip.
std::vector<SizeCandidate> search_sizes(double max_rise, const CountWeights& count_weights,
                                        const TryCandidate& try_candidate) {
  // Bits are counted in quarters. Above 7, the grid is as fine as it can be.
  constexpr int kFewest = 4 * kFewestBits, kMost = 4 * 7, kEighths = 8;
  std::vector<SizeCandidate> tried;
  double least_size = INFINITY;
  const auto passes = [&](int quarters, double neurons) {
    if (tried.emplace_back(try_candidate(quarters / 4.0, neurons)).rise > max_rise) return false;
    least_size = quarters * count_weights(neurons);
    return true;
  };
  for (int failing = kFewest - 1, passing = kMost + 1; passing - failing > 1;) {
    const int middle = (failing + passing) / 2;
    (passes(middle, 100) ? passing : failing) = middle;
  }
  for (int eighths = kEighths - 1; std::isfinite(least_size); --eighths) {
    const double neurons = 100.0 * eighths / kEighths, before = least_size;
    if (neurons < kFewestSearchedNeurons) break;
    int quarters =
        std::min(kMost, static_cast<int>(std::ceil(before / count_weights(neurons))) - 1);
    while (quarters >= kFewest && passes(quarters, neurons)) --quarters;
    if (least_size == before) break;
  }
  const auto smallest = std::ranges::min_element(tried, {}, [&](const SizeCandidate& candidate) {
    return std::pair(candidate.rise > max_rise, candidate.bytes);
  });
  smallest->is_chosen = smallest->rise <= max_rise;
  return tried;
}

}  // namespace imf
