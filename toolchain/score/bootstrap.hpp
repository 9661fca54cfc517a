#pragma once

#include <span>

#include "base/meter.hpp"
#include "imf/eval.hpp"

namespace imf {

/// Resamples at least one difference. The draws are those of Python's `random.Random(42)`, so the
/// interval is the one that the Python tool publishes.
Comparison bootstrap_mean(std::span<const double> differences, Meter& meter);

}  // namespace imf
