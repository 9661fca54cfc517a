#include "calibrate/pruned_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "calibrate/neuron_order.hpp"
#include "t5/blocks.hpp"

namespace imf {
namespace {

std::vector<FeedForwardLayout> feed_forward_layers(const Layout& layout) {
  std::vector<FeedForwardLayout> all;
  for (const StackLayout* stack : {&layout.encoder, &layout.decoder}) {
    for (const LayerLayout& layer : stack->layers) all.push_back(layer.feed_forward);
  }
  return all;
}

/// [neurons, outputs]
Dense read_down(const WeightSource& weights, const TensorSpec& spec) {
  return transpose_of(Dense(weights.read(spec), spec.columns()));
}

/// Transforms the weights so that Euclidean length measures the effect on the model's outputs.
Dense by_effect(const Dense& down, const Dense& of_outputs, Algebra& algebra) {
  Dense weighed(down.rows, down.columns);
  for (std::size_t first = 0; first < down.columns; first += kOutputGroup) {
    const std::size_t end = std::min(down.columns, first + kOutputGroup);
    std::vector<std::size_t> all(end - first);
    std::iota(all.begin(), all.end(), 0);
    const Dense upper = moments_among(of_outputs.rows_between(first, end), all);
    for (const std::size_t i : all) upper[i][i] = 1.05F * upper[i][i] + 1e-30F;
    algebra.factor(upper, 0.01F);
    for (const std::size_t i : all) std::fill_n(upper[i], i, 0.0F);
    algebra.add_product(weighed.columns_between(first, end), down.columns_between(first, end),
                        transposed(upper));
  }
  return weighed;
}

/// The neurons that stay form new groups. The moment of two neurons from different old groups is
/// unknown, and stays 0.
Dense regrouped(const Dense& groups, std::span<const std::size_t> neurons) {
  Dense chosen(neurons.size(), kOutputGroup);
  for (std::size_t row = 0; row < neurons.size(); ++row) {
    const std::size_t first = row / kOutputGroup * kOutputGroup;
    for (std::size_t i = first; i < std::min(neurons.size(), first + kOutputGroup); ++i) {
      if (neurons[i] / kOutputGroup == neurons[row] / kOutputGroup)
        chosen[row][i - first] = groups[neurons[row]][neurons[i] % kOutputGroup];
    }
  }
  return chosen;
}

/// Error feedback that rounds the dropped neurons to zero, and leaves the others exact, is the
/// least-squares fit.
std::vector<float> refit(const Dense& down, const Dense& moments,
                         std::span<const std::size_t> order, std::size_t kept, Algebra& algebra) {
  const Dense upper = damped_moments(moments, order), ordered(down.rows, down.columns);
  algebra.factor(upper, 1e-3F);
  for (std::size_t i = 0; i < order.size(); ++i)
    std::copy_n(down[order[i]], down.columns, ordered[i]);
  algebra.feed_back(upper, ordered,
                    [kept](std::size_t neuron, std::size_t, const DenseView& wishes) {
                      if (neuron >= kept) std::fill_n(wishes[neuron], wishes.columns, 0.0F);
                    });
  return transpose_of(ordered.rows_between(0, kept)).flat();
}

Config with_width(Config config, std::int64_t d_ff) {
  config.d_ff = d_ff;
  return config;
}

}  // namespace

std::int64_t neurons_kept(const Config& config, double percent) {
  const std::int64_t block = config.d_ff >= 8 * kLargestRotation ? kLargestRotation : 8;
  const std::int64_t blocks =
      std::llround(static_cast<double>(config.d_ff) * percent / 100 / static_cast<double>(block));
  return percent == 100 ? config.d_ff
                        : std::min(std::max<std::int64_t>(blocks, 1) * block, config.d_ff);
}

NeuronOrders order_all_neurons(const WeightSource& weights, const Moments& moments,
                               std::int64_t fewest, int threads, const Progress& progress) {
  const std::vector<FeedForwardLayout> layers = feed_forward_layers(weights.layout());
  Algebra algebra(threads);
  Meter meter(progress, "ranking the neurons", layers.size());
  NeuronOrders orders;
  for (const FeedForwardLayout& layer : layers) {
    const Dense down = read_down(weights, layer.down);
    const auto& [of_neurons, of_outputs, are_reliable] = moments.at(layer.down.name);
    orders[layer.down.name] = order_neurons(*of_neurons, by_effect(down, *of_outputs, algebra),
                                            down.rows - fewest, algebra);
    meter.advance(1);
  }
  return orders;
}

PrunedWeights::PrunedWeights(const WeightSource& whole, std::string digest, Moments moments,
                             const NeuronOrders& orders, std::int64_t kept, int threads,
                             const Progress& progress)
    : whole_(whole),
      digest_(std::move(digest)),
      config_(with_width(whole.config(), kept)),
      layout_(config_),
      moments_(std::move(moments)) {
  const std::vector<FeedForwardLayout> layers = feed_forward_layers(whole.layout());
  Algebra algebra(threads);
  Meter meter(progress, "refitting the neurons", layers.size());
  for (const auto& [norm, activated, up, down] : layers) {
    std::vector<std::size_t> order = orders.at(down.name);
    // Sorting makes the result independent of how much of the order was computed.
    std::sort(order.begin(), order.begin() + kept);
    std::shared_ptr<const Dense>& own = moments_.at(down.name).inputs;
    refitted_[down.name] = refit(read_down(whole, down), *own, order, kept, algebra);
    order.resize(kept);
    own = std::make_shared<const Dense>(moments_among(*own, order));
    for (const std::optional<TensorSpec>& writer : {std::optional(activated), up}) {
      if (!writer) continue;
      kept_rows_[writer->name] = order;
      std::shared_ptr<const Dense>& groups = moments_.at(writer->name).outputs;
      groups = std::make_shared<const Dense>(regrouped(*groups, order));
    }
    meter.advance(1);
  }
}

std::vector<float> PrunedWeights::read(const TensorSpec& spec) const {
  if (refitted_.contains(spec.name)) return refitted_.at(spec.name);
  if (!kept_rows_.contains(spec.name)) return whole_.read(spec);
  const std::vector<float> all = whole_.read({spec.name, {whole_.config().d_ff, spec.columns()}});
  std::vector<float> rows;
  rows.reserve(spec.count());
  for (const std::size_t row : kept_rows_.at(spec.name))
    std::copy_n(&all[row * spec.columns()], spec.columns(), std::back_inserter(rows));
  return rows;
}

}  // namespace imf
