// Our graphs keep the tensors' names, but stack q, k and v, list position biases by distance, and
// fold the output's scale into the last norm. This undoes all three.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "archive/names.hpp"
#include "base/json.hpp"
#include "recover/graph_model.hpp"
#include "t5/position_bias.hpp"
#include "t5/stored.hpp"

namespace imf {
namespace {

constexpr std::int64_t kFewestBuckets = 4, kUsualBuckets = 32, kMostBuckets = 4096;

GraphTensors tensors_in(const GraphPair& graphs) {
  GraphTensors tensors;
  for (const GraphContents* graph : {&graphs.encoder, &graphs.decoder}) {
    for (const auto& [name, tensor] : graph->tensors()) {
      if (&graphs.holder(name) == graph)
        tensors[name] = name.ends_with("embed_tokens.weight") ? tensor : tensor.transposed();
    }
  }
  return tensors;
}

/// Returns [buckets, heads], with zeros for a bucket that no distance falls in. The result is empty
/// if these buckets cannot give the table.
std::vector<float> by_bucket(const Config& config, const std::vector<float>& table,
                             bool is_causal) {
  std::vector<float> places(config.num_buckets * config.num_heads), values(places.size());
  std::iota(places.begin(), places.end(), 0.0F);
  places = position_table(config, places, is_causal);
  for (std::size_t i = 0; i < places.size() && i < table.size(); ++i) {
    if (places[i] != kMasked) values[static_cast<std::size_t>(places[i])] = table[i];
  }
  return position_table(config, values, is_causal) == table ? values : std::vector<float>();
}

/// Adds a reader for each position table, if the config's buckets fit them all.
bool read_position_tables(const GraphPair& graphs, const GraphTensors& tensors,
                          const Layout& layout, GraphModel& model) {
  const Config& config = model.config;
  for (const StackLayout* stack : {&layout.encoder, &layout.decoder}) {
    const bool is_causal = stack == &layout.decoder;
    for (const LayerLayout& layer : stack->layers) {
      if (!layer.position_bias) continue;
      const auto [name, type, shape] =
          stored_position_table(config, *layer.position_bias, is_causal);
      const GraphTensor table = require_tensor(graphs, tensors, name, {shape[1], shape[0]});
      const std::vector<float> values = by_bucket(config, table.transposed().read(), is_causal);
      if (values.empty()) return false;
      model.readers[name] = [values] { return std::vector(values); };
    }
  }
  return true;
}

/// Handles graphs of imf 0.1, which record no config. The scale stays in the norm, and the buckets
/// are yet to be found.
Config unrecorded_config(const GraphPair& graphs, const GraphTensors& tensors) {
  Config config = config_of_graphs(graphs, tensors);
  config.max_distance = std::exchange(config.num_buckets, kFewestBuckets) / 2;
  config.input_eos = graphs.encoder.operand(graphs.encoder.first("LessOrEqual")) != 1;
  if (const GraphNode* start = graphs.decoder.first("Where");
      start != nullptr && start->inputs.size() == 3)
    config.start_token = static_cast<int>(
        std::clamp<double>(graphs.decoder.number(start->inputs[1]).value_or(0), -1, INT32_MAX));
  return config;
}

Config recorded_config(const GraphPair& graphs) {
  const GraphRecord& record = graphs.encoder.record();
  const std::optional<Config> config =
      config_from_record(Json::parse(record.config, nullptr, /*allow_exceptions=*/false));
  if (record.layout != std::to_string(kLayoutRevision) || !config)
    graphs.encoder.disown("its layout is that of another release");
  return *config;
}

void settle_buckets(const GraphPair& graphs, const GraphTensors& tensors, GraphModel& model) {
  Config& config = model.config;
  const Layout layout(config);
  const auto fits = [&](std::int64_t buckets) {
    config.num_buckets = buckets;
    return buckets / 2 < config.max_distance &&
           read_position_tables(graphs, tensors, layout, model);
  };
  const bool is_recorded = !graphs.encoder.record().config.empty();
  if (fits(is_recorded ? config.num_buckets : kUsualBuckets)) return;
  for (std::int64_t buckets = kFewestBuckets; !is_recorded && buckets <= kMostBuckets; ++buckets) {
    if (fits(buckets)) return;
  }
  graphs.encoder.disown("its position biases do not come from buckets");
}

void read_stacked(const GraphPair& graphs, const GraphTensors& tensors,
                  const AttentionLayout& layer, GraphModel& model) {
  const MatrixSpec matrix = MatrixSpec::of(layer);
  const GraphTensor stacked =
      require_tensor(graphs, tensors, matrix.name, {matrix.outputs, matrix.inputs});
  for (std::int64_t first = 0; const TensorSpec* spec : {&layer.q, &layer.k, &layer.v}) {
    model.readers[spec->name] = [stacked, first, count = spec->count()] {
      const std::vector<float> all = stacked.read();
      return std::vector(all.begin() + first, all.begin() + first + count);
    };
    first += spec->count();
  }
}

/// Returns values that give exactly `values` again when they are multiplied by `scale`.
std::vector<float> unscaled(std::vector<float> values, float scale) {
  for (float& value : values) {
    const float guess = value / scale;
    const float neighbour = std::nextafter(guess, guess * scale < value ? INFINITY : -INFINITY);
    value = guess * scale == value ? guess : neighbour;
  }
  return values;
}

}  // namespace

GraphModel read_own_model(const GraphPair& graphs) {
  const GraphRecord &record = graphs.encoder.record(), &other = graphs.decoder.record();
  if (record.weights_sha256 != other.weights_sha256)
    graphs.decoder.disown("it comes from other weights than the encoder");
  const GraphTensors tensors = tensors_in(graphs);
  GraphModel model{.config = record.config.empty() ? unrecorded_config(graphs, tensors)
                                                   : recorded_config(graphs),
                   .readers = {}};
  require_exportable(graphs, model.config);
  settle_buckets(graphs, tensors, model);

  const Layout layout(model.config);
  for (const StackLayout* stack : {&layout.encoder, &layout.decoder}) {
    for (const LayerLayout& layer : stack->layers) read_stacked(graphs, tensors, layer.self, model);
  }
  for (const TensorSpec& spec : layout.tensors) {
    if (model.readers.contains(spec.name)) continue;
    const float scale =
        spec.name == layout.decoder.final_norm.name ? model.config.output_scale() : 1;
    model.readers[spec.name] = [tensor = require_tensor(graphs, tensors, spec.name, spec.shape),
                                scale] {
      return scale == 1 ? tensor.read() : unscaled(tensor.read(), scale);
    };
  }
  return model;
}

}  // namespace imf
