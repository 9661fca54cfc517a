#include "calibrate/moment_sums.hpp"

#include <gtest/gtest.h>

#include "matrices.hpp"

namespace imf {
namespace {

TEST(MomentSums, AreReliableOnlyIfManyTokensExcitedTheProduct) {
  Algebra algebra(1);
  const auto are_reliable = [&](std::size_t exciting) {
    MomentSums sums({.spec = {"wo", 8, 16}, .parts = {}}, /*sums_inputs=*/true);
    const Dense x(200, 16);
    copy_into(random_matrix(200, 16, 1).rows_between(0, exciting), x);
    sums.add(x, random_matrix(200, 8, 2), algebra);
    return sums.finish().are_reliable;
  };
  EXPECT_FALSE(are_reliable(0));
  EXPECT_FALSE(are_reliable(3));
  EXPECT_TRUE(are_reliable(100));
}

}  // namespace
}  // namespace imf
