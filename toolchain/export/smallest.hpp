// The search for the smallest zip whose error rate stays within a limit.
#pragma once

#include <functional>

#include "imf/export.hpp"

namespace imf {

/// Makes and judges the zip with these bits, and this percentage of the neurons.
using TryCandidate = std::function<SizeCandidate(double bits, double neurons)>;
/// How many weights a zip stores with this percentage of the neurons.
using CountWeights = std::function<double(double neurons)>;

inline constexpr double kFewestSearchedNeurons = 25;

/// Returns every candidate that it tried. The smallest whose rise is within `max_rise` is marked as
/// chosen, if there is one.
std::vector<SizeCandidate> search_sizes(double max_rise, const CountWeights& count_weights,
                                        const TryCandidate& try_candidate);

}  // namespace imf
