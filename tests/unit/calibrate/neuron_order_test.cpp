#include "calibrate/neuron_order.hpp"

#include <gtest/gtest.h>

#include <set>

#include "matrices.hpp"

namespace imf {
namespace {

TEST(NeuronOrder, DropsTheIdleOneAndOneOfEachPairOfTwins) {
  constexpr std::size_t kNeurons = 96;
  const Dense activations = random_matrix(300, kNeurons, 1), down = random_matrix(kNeurons, 20, 2);
  for (std::size_t row = 0; row < activations.rows; ++row) {
    activations[row][70] = activations[row][3];
    activations[row][80] = -activations[row][5];
    activations[row][40] = 0;
  }
  Algebra algebra(2);
  const std::vector<std::size_t> order =
      order_neurons(slow_product(activations, activations), down, 3, algebra);
  EXPECT_EQ(std::set(order.begin(), order.end()).size(), kNeurons);
  const std::set dropped(order.end() - 3, order.end());
  EXPECT_TRUE(dropped.contains(40));
  EXPECT_NE(dropped.contains(3), dropped.contains(70));
  EXPECT_NE(dropped.contains(5), dropped.contains(80));
}

}  // namespace
}  // namespace imf
