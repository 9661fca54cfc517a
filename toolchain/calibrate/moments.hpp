// Measuring the moments of every matmul, by passing a sample forwards and backwards.
#pragma once

#include "calibrate/forcing.hpp"
#include "quantize/rounding.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

Moments measure_moments(const WeightSource& weights, std::span<const ForcedRow> rows, int threads,
                        const Progress& progress);

}  // namespace imf
