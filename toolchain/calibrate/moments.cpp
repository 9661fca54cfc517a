#include "calibrate/moments.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/runs.hpp"
#include "calibrate/moment_sums.hpp"
#include "calibrate/taped_model.hpp"

namespace imf {
namespace {

/// More tokens on the tape would take more memory, and hardly be faster.
constexpr std::size_t kTapedTokens = 1024;

/// Gives the logits random gradients whose second moments are the Fisher information, which is the
/// curvature of the KL divergence.
void seed_gradients(Activations& logits, std::span<const ForcedRow> rows, std::mt19937& random) {
  // A good model is sure at most positions. The temperature lets those count too.
  constexpr float kTemperature = 1.5F, kNegligible = -24;
  const Dense& gradients = logits.needed_gradients();
  std::vector<float> shares(gradients.columns);
  std::vector<float> weights;
  for (const ForcedRow& row : rows) weights.insert(weights.end(), row.fed.size(), row.weight);
  for (std::size_t row = 0; row < gradients.rows; ++row) {
    const std::span<const float> own(logits.values[row], shares.size());
    const float best = std::ranges::max(own);
    float total = 0, drift = 0;
    for (std::size_t id = 0; id < own.size(); ++id)
      total += shares[id] = std::exp(std::max((own[id] - best) / kTemperature, kNegligible));
    for (std::size_t id = 0; id < own.size(); ++id)
      drift += gradients[row][id] =
          std::sqrt(shares[id] /= total) * (random() % 2 == 0 ? weights[row] : -weights[row]);
    for (std::size_t id = 0; id < own.size(); ++id) gradients[row][id] -= drift * shares[id];
  }
}

/// Maps each matmul that has the same inputs as an earlier one to the name of the earlier one.
std::map<std::string, std::string> shared_inputs(const Layout& layout) {
  std::map<std::string, std::string> owners;
  for (const StackLayout* stack : {&layout.encoder, &layout.decoder}) {
    for (const auto& [self, bias, cross, dense] : stack->layers) {
      if (dense.up) owners[dense.up->name] = dense.activated.name;
      if (!cross) continue;
      const std::string& first = stack->layers[0].cross->k.name;
      owners[cross->v.name] = first;
      if (cross->k.name != first) owners[cross->k.name] = first;
    }
  }
  return owners;
}

/// The KV graph multiplies the queries by `k`, and then the result by the source.
ProductMoments folded_moments(const WeightSource& weights, const AttentionLayout& cross,
                              const Moments& moments, Algebra& algebra) {
  const Dense q(weights.read(cross.q), cross.q.columns());
  const auto queries = std::make_shared<Dense>(
      algebra.product(algebra.product(q, *moments.at(cross.q.name).inputs), transposed(q)));

  const Dense& source = *moments.at(cross.k.name).inputs;
  const auto groups = std::make_shared<Dense>(source.rows, kOutputGroup);
  for (std::size_t first = 0; first < source.rows; first += kOutputGroup) {
    const std::size_t end = std::min(source.rows, first + kOutputGroup);
    copy_into(source.rows_between(first, end).columns_between(first, end),
              groups->rows_between(first, end));
  }
  return {
      .inputs = queries, .outputs = groups, .are_reliable = moments.at(cross.k.name).are_reliable};
}

}  // namespace

Moments measure_moments(const WeightSource& weights, std::span<const ForcedRow> rows, int threads,
                        const Progress& progress) {
  Algebra algebra(threads);
  const std::map<std::string, std::string> owners = shared_inputs(weights.layout());
  std::map<std::string, MomentSums> sums;
  for (const StoredWeights& stored : stored_weights(weights.layout()))
    sums.try_emplace(stored.spec.name, stored, !owners.contains(stored.spec.name));
  const auto watcher_of = [&](const std::string& name) -> Tape::Watcher {
    return [&own = sums.at(name), &algebra](const DenseView& x, const DenseView& gradients) {
      own.add(x, gradients, algebra);
    };
  };
  TapedModel model(weights, watcher_of, progress);

  std::mt19937 random(rows.size());
  Meter meter(progress, "calibrating", rows.size());
  in_runs_of(
      kTapedTokens, rows, [](const ForcedRow& row) { return row.input.size() + row.fed.size(); },
      [&](std::size_t first, std::size_t count) {
        Tape tape(weights.config(), algebra, threads, meter);
        const std::span<const ForcedRow> own = rows.subspan(first, count);
        seed_gradients(model.logits(tape, own), own, random);
        tape.backward();
        meter.advance(count);
      });

  Moments moments;
  std::vector<double> effects;
  effects.reserve(sums.size());
  for (auto& [name, own] : sums) effects.push_back(own.effect() * model.mean_square(name));
  // In the trained models that were measured, no matmul's effect falls below a hundredth of the
  // median.
  constexpr double kIdleShare = 1e-5;
  std::vector<double> sorted = effects;
  std::ranges::sort(sorted);
  for (auto effect = effects.begin(); auto& [name, own] : sums) {
    moments[name] = own.finish();
    moments[name].are_reliable &= *effect++ > kIdleShare * sorted[sorted.size() / 2];
  }
  for (const auto& [name, owner] : owners) moments.at(name).inputs = moments.at(owner).inputs;
  for (const LayerLayout& layer : weights.layout().decoder.layers)
    moments[folded_name(layer.cross->k.name)] =
        folded_moments(weights, *layer.cross, moments, algebra);
  return moments;
}

}  // namespace imf
