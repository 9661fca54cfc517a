#include "checkpoint/low_rank.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "base/file.hpp"
#include "system/digest.hpp"

namespace imf {
namespace {

// The digest is of what release 0.1's formulas give in Eigen, compiled for AVX2.
TEST(LowRank, MergesToTheBitsThatOldZipsRecordOnEveryMachine) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto noise = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random() % 20001) / 10000 - 1;
    return values;
  };
  Digest digest;
  for (const auto [rows, columns, rank] :
       {std::array{64, 48, 4}, {64, 64, 16}, {259, 32, 12}, {96, 1472, 64}}) {
    std::vector<float> weight = noise(rows * columns);
    const std::vector<float> left = noise(rows * rank), right = noise(rank * columns);
    add_low_rank(weight, rank, 1.5F, left, right);
    set_row_lengths(weight, std::vector<float>(rows, 2));
    digest.update(bytes_of(weight));
  }
  EXPECT_EQ(digest.hex().substr(0, 16), "4ebe0005ed0a5a82");
}

}  // namespace
}  // namespace imf
