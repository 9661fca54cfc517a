#include "score/bootstrap.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "score/score_sheet.hpp"

namespace imf {
namespace {

constexpr std::size_t kResamples = 1000;

/// The Mersenne Twister's own seeding from an array, which Python uses and <random> lacks.
struct ArraySeed {
  using result_type = std::uint32_t;
  std::uint32_t key;

  template <typename Iterator>
  void generate(Iterator state, Iterator end) const {
    const auto size = static_cast<std::uint32_t>(end - state);
    const auto spread = [&](std::uint32_t i) -> std::uint32_t {
      return state[i - 1] ^ (state[i - 1] >> 30U);
    };
    state[0] = 19650218;
    for (std::uint32_t i = 1; i < size; ++i) state[i] = 1812433253U * spread(i) + i;
    for (std::uint32_t step = 0, i = 1; step < 2 * size - 1; ++step) {
      state[i] = step < size ? (state[i] ^ (spread(i) * 1664525U)) + key
                             : (state[i] ^ (spread(i) * 1566083941U)) - i;
      if (++i < size) continue;
      state[0] = state[size - 1];
      i = 1;
    }
    state[0] = 0x80000000U;
  }
};

// Sums in fixed point are exact, so differences that cancel give exactly zero.
using Fixed = __int128;
constexpr int kFractionBits = 70;

double mean_of(Fixed sum, std::size_t count) {
  return std::ldexp(static_cast<double>(sum), -kFractionBits) / static_cast<double>(count);
}

}  // namespace

Comparison bootstrap_mean(std::span<const double> differences, Meter& meter) {
  const std::size_t count = differences.size();
  std::vector<Fixed> exact(count);
  std::ranges::transform(differences, exact.begin(), [](double value) {
    return static_cast<Fixed>(std::ldexp(value, kFractionBits));
  });
  ArraySeed seed{42};
  std::mt19937 random(seed);
  const int spare_bits = std::countl_zero(static_cast<std::uint32_t>(count));
  std::vector<double> means(kResamples);
  for (double& mean : means) {
    Fixed sum = 0;
    for (std::size_t drawn = 0; drawn < count;) {
      const std::size_t row = random() >> spare_bits;
      if (row >= count) continue;
      sum += exact[row];
      ++drawn;
    }
    mean = mean_of(sum, count);
    meter.tick();
  }
  std::ranges::sort(means);
  return {
      .delta = four_decimals(mean_of(std::accumulate(exact.begin(), exact.end(), Fixed()), count)),
      .ci95_low = four_decimals(means[kResamples / 40]),
      .ci95_high = four_decimals(means[kResamples - kResamples / 40]),
      .p_leq0 =
          static_cast<double>(std::ranges::upper_bound(means, 0.0) - means.begin()) / kResamples,
      .n = count};
}

}  // namespace imf
