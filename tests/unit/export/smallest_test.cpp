#include "export/smallest.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace imf {
namespace {

/// Each bit quarters the rise, and dropping a share s of the neurons adds `cost` times s^4.
std::vector<SizeCandidate> searched(double max_rise, double cost) {
  const auto weights = [](double neurons) { return 1000 + 40 * neurons; };
  return search_sizes(max_rise, weights, [&](double bits, double neurons) {
    return SizeCandidate{.bits = bits,
                         .neurons = neurons,
                         .bytes = static_cast<std::uint64_t>(bits * weights(neurons)),
                         .rise = std::pow(4, 5 - bits) + cost * std::pow(1 - neurons / 100, 4)};
  });
}

std::pair<double, double> choice_among(const std::vector<SizeCandidate>& tried) {
  const auto chosen = std::ranges::find(tried, true, &SizeCandidate::is_chosen);
  return chosen == tried.end() ? std::pair(0.0, 0.0) : std::pair(chosen->bits, chosen->neurons);
}

TEST(Smallest, TradesNeuronsForBitsOnlyWhileThatPays) {
  EXPECT_EQ(choice_among(searched(3, 1e6)), std::pair(4.25, 100.0));
  EXPECT_EQ(choice_among(searched(3, 40)), std::pair(4.5, 62.5));
  EXPECT_LE(searched(3, 40).size(), 24U);
}

TEST(Smallest, StaysWithinItsRangeAndMayChooseNone) {
  EXPECT_EQ(choice_among(searched(1e9, 1)), std::pair(2.0, 25.0));
  EXPECT_EQ(choice_among(searched(0.001, 1)), std::pair(0.0, 0.0));
}

}  // namespace
}  // namespace imf
