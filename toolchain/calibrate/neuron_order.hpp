// Which feed-forward neurons a model misses least, by the rule of the optimal brain surgeon.
#pragma once

#include <vector>

#include "algebra/algebra.hpp"

namespace imf {

/// Returns the moments of these neurons, in this order.
Dense moments_among(const DenseView& moments, std::span<const std::size_t> neurons);
/// As `moments_among`, but with the diagonal made a little larger, so that dropping a neuron that
/// is redundant in the sample still has a cost.
Dense damped_moments(const Dense& moments, std::span<const std::size_t> neurons);

/// Returns all neurons. The last `count` are sorted so that the very last is the first to drop.
/// `down` is [neurons, outputs].
std::vector<std::size_t> order_neurons(const Dense& moments, const Dense& down, std::size_t count,
                                       Algebra& algebra);

}  // namespace imf
