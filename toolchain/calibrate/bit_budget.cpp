#include "calibrate/bit_budget.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/meter.hpp"
#include "calibrate/stored_weights.hpp"
#include "quantize/quantized_model.hpp"

namespace imf {
namespace {

/// The bound on pairs of weights allows no finer grid. A coarser grid saves little, since each
/// Huffman code takes at least one bit.
constexpr double kFinestStep = 1.0 / 32, kCoarsestStep = 1.75;

/// Rotated weights are close to normal, and a Huffman code is close to their entropy. A table's two
/// bytes share one code, and so cost more. Each row of a matrix has a scale.
double bits_at(double step, const StoredWeights& stored) {
  constexpr double kCodeBits = 0.05, kTableBits = 1.8, kScaleBits = 12;
  const double variance = 1 / (step * step) + 1.0 / 12;
  return std::log2(2 * std::numbers::pi * std::numbers::e * variance) / 2 + kCodeBits +
         (stored.is_table() ? kTableBits : kScaleBits / static_cast<double>(stored.spec.inputs));
}

struct Share {
  StoredWeights stored;
  double weights = 0;  ///< In all its copies.
  double harm = 0;     ///< Its sensitivity, for each of those.
};

double usual_sensitivity(const StoredWeights& stored) { return stored.is_table() ? 4 : 1; }

double weights_in(const StoredWeights& stored, int decoders) {
  return static_cast<double>(stored.spec.inputs * stored.spec.outputs *
                             (stored.is_in_decoder ? decoders : 1));
}

}  // namespace

Sensitivities sensitivities_of(const WeightSource& weights, const Survey& survey,
                               const Rounding& rounding, const Progress& progress) {
  const QuantizedModel model(weights, survey, Precision::int8, rounding);
  const std::vector<StoredWeights> all = stored_weights(weights.layout());
  Meter meter(progress, "weighing the matrices", all.size());
  Sensitivities sensitivities;
  for (const StoredWeights& stored : all) {
    sensitivities[stored.spec.name] =
        rounding.moments.empty()
            ? usual_sensitivity(stored)
            : model.balanced(stored.spec, stored.parts).sensitivity(stored.is_table());
    meter.advance(1);
  }
  return sensitivities;
}

double stored_weight_count(const Layout& layout, int decoders) {
  double count = 0;
  for (const StoredWeights& stored : stored_weights(layout)) count += weights_in(stored, decoders);
  return count;
}

// At the optimum, one more bit gains as much anywhere, so harm times the step's square is constant.
Steps steps_for(double bits, const Layout& layout, const Sensitivities& sensitivities,
                int decoders) {
  std::vector<Share> shares;
  const double all_weights = stored_weight_count(layout, decoders);
  double all_harm = 0;
  for (const StoredWeights& stored : stored_weights(layout)) {
    const double weights = weights_in(stored, decoders);
    shares.push_back({stored, weights, sensitivities.at(stored.spec.name) / weights});
    all_harm += sensitivities.at(stored.spec.name);
  }
  // Weights that hardly matter to the sample may matter to other text, so the harm has a floor.
  const double mean_harm = std::max(all_harm / all_weights, 1e-30), least_harm = mean_harm / 16;
  const auto step_of = [&](const Share& share, double level) {
    const double harm = share.harm > 0 ? std::max(share.harm, least_harm) : mean_harm;
    return std::clamp(std::exp2(level) * std::sqrt(least_harm / harm), kFinestStep, kCoarsestStep);
  };
  double low = -8, high = 24;
  while (high - low > 1.0 / 256) {
    const double level = (low + high) / 2;
    double total = 0;
    for (const Share& share : shares)
      total += share.weights * bits_at(step_of(share, level), share.stored);
    (total > bits * all_weights ? low : high) = level;
  }
  Steps steps;
  for (const Share& share : shares)
    steps[share.stored.spec.name] = static_cast<float>(step_of(share, high));
  return steps;
}

}  // namespace imf
