#include <gtest/gtest.h>

#include "matrices.hpp"
#include "quantize/quantizer.hpp"

namespace imf {
namespace {

class WithFeedback : public testing::Test {
 protected:
  static constexpr std::size_t kOutputs = 24, kInputs = 70;

  /// Rows that lie in a space of `rank` dimensions.
  static Dense narrow_rows(std::size_t rank, std::size_t width) {
    return random_matrix(rank, width, rank);
  }

  Int8Rows rounded(const DenseView& of_inputs, const DenseView& of_outputs, float step) {
    const Feedback feedback({of_inputs}, 1, {of_outputs}, kOutputs, algebra_);
    return quantize_int8(weights_, kInputs, std::vector(kOutputs, step), &feedback);
  }

  /// The squares of g E x, over all pairs of a gradient and an input.
  double harm(const Int8Rows& rows) {
    const Dense errors(weights_, kInputs);
    for (std::size_t at = 0; at < weights_.size(); ++at)
      errors[at / kInputs][at % kInputs] -=
          static_cast<float>(rows.values[at]) * rows.scales[at / kInputs];
    double sum = 0;
    for (const double value :
         slow_product(slow_product(errors, transpose_of(gradients_)), transpose_of(inputs_)).flat())
      sum += value * value;
    return sum;
  }

  Algebra algebra_{2};
  std::vector<float> weights_ = random_matrix(kOutputs, kInputs, 1).flat();
  Dense inputs_ = narrow_rows(20, kInputs), gradients_ = narrow_rows(6, kOutputs);
  Dense of_inputs_ = slow_product(inputs_, inputs_),
        of_outputs_ = slow_product(gradients_, gradients_);
};

TEST_F(WithFeedback, EachSideLessensTheHarm) {
  const double nearest = harm(quantize_int8(weights_, kInputs, std::vector(kOutputs, 0.5F)));
  const double along_inputs = harm(rounded(of_inputs_, {}, 0.5F));
  EXPECT_LT(along_inputs, nearest / 2);
  EXPECT_LT(harm(rounded(of_inputs_, of_outputs_, 0.5F)), along_inputs / 2);
}

TEST_F(WithFeedback, AProductThatWasNeverExcitedIsRoundedToNearest) {
  const Dense no_inputs(kInputs, kInputs), no_outputs(kOutputs, kOutputs);
  EXPECT_EQ(rounded(no_inputs, no_outputs, 0.5F).values,
            quantize_int8(weights_, kInputs, std::vector(kOutputs, 0.5F)).values);
}

TEST_F(WithFeedback, NoPairOfNeighboursCanSaturate) {
  // Every pair starts at the bound, so feedback pushes many over it.
  for (std::size_t at = 0; at < weights_.size(); at += 2)
    weights_[at + 1] = std::copysign(5 - std::abs(weights_[at]), weights_[at + 1]);
  const std::vector<std::int8_t> values = rounded(of_inputs_, of_outputs_, 0).values;
  for (std::size_t at = 0; at < values.size(); at += 2)
    ASSERT_LE(std::abs(values[at]) + std::abs(values[at + 1]), 127) << at;
}

}  // namespace
}  // namespace imf
