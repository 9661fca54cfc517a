// Each kernel against a slow twin in doubles, on every instruction set that this CPU has. Those
// with FMA must also agree with each other to the bit.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "kernels/kernels.hpp"

namespace imf::native {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

class KernelTest : public testing::Test {
 protected:
  Floats noise(std::size_t count, float size = 1) {
    Floats values(count);
    for (float& value : values) value = std::normal_distribution(0.0F, size)(random_);
    return values;
  }

  /// An aligned copy, padded with zeros.
  float* place(std::span<const float> values, std::size_t room = 0) {
    room = std::max(room, padded(values.size()));
    auto* const out = buffers_.emplace_back().hold<float>(room);
    std::fill(std::ranges::copy(values, out).out, out + room, 0.0F);
    return out;
  }

  static void expect_twin(const Doubles& expected, double tolerance,
                          const std::function<Floats(const Kernels&)>& run) {
    const Floats fastest = run(supported_kernels()[0]);
    for (const Kernels& kernels : supported_kernels()) {
      const Floats actual = run(kernels);
      ASSERT_EQ(actual.size(), expected.size());
      for (std::size_t i = 0; i < actual.size(); ++i) {
        ASSERT_NEAR(actual[i], expected[i], tolerance * (1 + std::abs(expected[i])))
            << kernels.name << " at " << i;
      }
      EXPECT_TRUE(!kernels.has_fma || actual == fastest) << kernels.name;
    }
  }

  std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed)
  std::vector<Buffer> buffers_;
};

}  // namespace imf::native
