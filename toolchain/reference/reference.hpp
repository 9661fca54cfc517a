// A plain fp32 T5 on Eigen. It shares no maths with the graph builder, so it can catch the
// builder's bugs: rows are never padded, keys and values are projected, and each bias is computed
// where it is used.
#pragma once

#include <memory>

#include "engine/engine.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

/// Loads every weight. `weights` must outlive the result.
std::unique_ptr<const Engine> load_reference(const WeightSource& weights, int threads,
                                             const Progress& progress);

}  // namespace imf
