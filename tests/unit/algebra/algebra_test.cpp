#include "algebra/algebra.hpp"

#include <gtest/gtest.h>

#include "matrices.hpp"

namespace imf {
namespace {

TEST(Algebra, EachFormOfProductIsThatOfPlainLoopsAtAnyThreadCount) {
  const Dense a = random_matrix(530, 101, 1), b = random_matrix(530, 67, 2);
  const Dense a_turned = transpose_of(a), b_turned = transpose_of(b);
  const Dense first = Algebra(1).product(transposed(a), b);
  EXPECT_LT(largest_gap(first, slow_product(a, b)), 1e-3);
  EXPECT_EQ(Algebra(3).product(a_turned, transposed(b_turned)).flat(), first.flat());
}

TEST(Algebra, ACholeskyFactorGivesItsMatrixBackAndSolvesForFurtherColumns) {
  constexpr std::size_t kSize = 140, kSecond = native::padded(kSize);
  const Dense x = random_matrix(200, kSize, 3), moments = slow_product(x, x);
  const Dense right = random_matrix(kSize, 5, 4), both(kSize, kSecond + right.columns);
  const DenseView upper = both.columns_between(0, kSize),
                  solved = both.columns_between(kSecond, both.columns);
  copy_into(moments, upper);
  copy_into(right, solved);
  Algebra(2).factor(both, 1e-6F);
  for (std::size_t row = 0; row < kSize; ++row) std::fill_n(upper[row], row, 0.0F);
  EXPECT_LT(largest_gap(slow_product(upper, upper), moments), 1e-3);
  EXPECT_LT(largest_gap(slow_product(upper, solved), right), 1e-4);
}

}  // namespace
}  // namespace imf
