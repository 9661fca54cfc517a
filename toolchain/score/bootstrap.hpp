#pragma once

#include <span>

#include "base/meter.hpp"
#include "imf/eval.hpp"

namespace imf {

/// Bootstraps the mean of one or more differences. The draws are those of Python's
/// `random.Random(42)`, so the interval is the one that the Python tool reports.
Comparison bootstrap_mean(std::span<const double> differences, Meter& meter);

}  // namespace imf
