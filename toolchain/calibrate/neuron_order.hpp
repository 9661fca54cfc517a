// Which feed-forward neurons a model misses least, by the rule of the optimal brain surgeon.
#pragma once

#include <vector>

#include "algebra/algebra.hpp"

namespace imf {

/// The moments of these neurons, in this order.
Dense moments_among(const DenseView& moments, std::span<const std::size_t> neurons);
/// The same, each made a little larger. So a neuron that the
/// sample shows to be redundant is still not taken to be free.
Dense damped_moments(const Dense& moments, std::span<const std::size_t> neurons);

/// All neurons, of which the last `count` are in the order in which to drop them, from the end.
/// `down` is [neurons, outputs].
std::vector<std::size_t> order_neurons(const Dense& moments, const Dense& down, std::size_t count,
                                       Algebra& algebra);

}  // namespace imf
