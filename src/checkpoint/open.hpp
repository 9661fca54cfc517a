#pragma once

#include <memory>

#include "imf/checkpoint.hpp"
#include "t5/weight_source.hpp"

namespace imf {

/// Tells which form of weights the user has named, and opens it.
std::unique_ptr<const WeightSource> open_weights(const CheckpointSource& source,
                                                 const Progress& progress);

}  // namespace imf
