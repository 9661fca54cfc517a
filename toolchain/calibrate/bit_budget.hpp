// Sharing a zip's bits among its matrices and tables.
#pragma once

#include "quantize/rounding.hpp"
#include "quantize/survey.hpp"

namespace imf {

/// The values of `BalancedMatrix::sensitivity`, keyed by the names in `stored_weights`. 0 means
/// unknown.
using Sensitivities = std::map<std::string, double>;

/// Without moments, it returns the sensitivities that trained models usually have.
Sensitivities sensitivities_of(const WeightSource& weights, const Survey& survey,
                               const Rounding& rounding, const Progress& progress);

/// Counts the weights of the matrices and tables in all graphs. `decoders` is the number of decoder
/// graphs.
double stored_weight_count(const Layout& layout, int decoders);

/// Returns the quantization steps with the least divergence, among those whose download takes
/// `bits` for each stored weight on average.
Steps steps_for(double bits, const Layout& layout, const Sensitivities& sensitivities,
                int decoders);

}  // namespace imf
