#include "calibrate/taped_model.hpp"

#include <algorithm>

#include "calibrate/stored_weights.hpp"
#include "t5/position_bias.hpp"

namespace imf {

TapedModel::TapedModel(const WeightSource& weights, WatcherOf watcher_of, const Progress& progress)
    : config_(weights.config()), layout_(weights.layout()), watcher_of_(std::move(watcher_of)) {
  const std::vector<StoredWeights> all = stored_weights(layout_);
  Meter meter(progress, "loading the checkpoint", all.size());
  for (const StoredWeights& stored : all) {
    const Dense& matrix = matrices_[stored.spec.name] =
        Dense(stored.spec.outputs, stored.spec.inputs);
    for (std::size_t top = 0; const TensorSpec& part : stored.parts) {
      copy_into(Dense(weights.read(part), part.columns()), matrix.rows_between(top, matrix.rows));
      top += part.rows();
    }
    meter.advance(1);
  }
  for (const TensorSpec& spec : layout_.tensors) {
    if (spec.shape.size() == 1) vectors_[spec.name] = weights.read(spec);
  }
  for (const StackLayout* stack : {&layout_.encoder, &layout_.decoder}) {
    for (const auto& [self, bias, cross, dense] : stack->layers) {
      if (bias)
        vectors_[bias->name] = position_table(config_, weights.read(*bias), cross.has_value());
    }
  }
  if (layout_.classifier) {
    vectors_[layout_.classifier->embedding.name] = weights.read(layout_.classifier->embedding);
  } else {
    for (float& gain : vectors_.at(layout_.decoder.final_norm.name)) gain *= config_.output_scale();
  }
}

Activations& TapedModel::logits(Tape& tape, std::span<const ForcedRow> rows) {
  const bool is_plane = layout_.classifier.has_value();
  Tokens ids, fed;
  inputs_.clear();
  outputs_.clear();
  for (const ForcedRow& row : rows) {
    const std::size_t first_id = ids.size(), first_fed = fed.size();
    ids.insert(ids.end(), config_.prefix_ids.begin(), config_.prefix_ids.end());
    ids.insert(ids.end(), row.input.begin(),
               row.input.end() - (config_.input_eos && !is_plane ? 0 : 1));
    fed.insert(fed.end(), row.fed.begin(), row.fed.end());
    if (!is_plane) fed[first_fed] = config_.start_token;
    inputs_.push_back({first_id, ids.size()});
    outputs_.push_back({first_fed, fed.size()});
  }
  Activations* x = &embed(tape, layout_.encoder.embedding, ids, is_plane ? fed : Tokens());
  x = &stack(tape, layout_.encoder, x, nullptr);
  if (!is_plane) x = &stack(tape, layout_.decoder, &embed(tape, layout_.decoder.embedding, fed), x);
  Activations& logits = linear(tape, *x, layout_.head.name);
  for (std::size_t row = 0; row < logits.values.rows && is_plane; ++row) {
    float* const own = logits.values[row];
    const std::vector<float>& bias = vectors_.at(layout_.classifier->bias.name);
    std::transform(bias.begin(), bias.end(), own, own, std::plus());
  }
  return logits;
}

double TapedModel::mean_square(const std::string& name) const {
  const Dense& matrix = matrices_.at(name);
  double sum = 0;
  for (std::size_t row = 0; row < matrix.rows; ++row)
    sum += dot(matrix[row], matrix[row], matrix.columns);
  return sum / static_cast<double>(matrix.rows * matrix.columns);
}

Activations& TapedModel::embed(Tape& tape, const TensorSpec& table, const Tokens& ids,
                               const Tokens& planes) {
  Dense x(ids.size(), config_.d_model);
  for (std::size_t row = 0; row < x.rows; ++row) {
    std::copy_n(matrices_.at(table.name)[ids[row]], x.columns, x[row]);
    if (planes.empty()) continue;
    const float* const plane =
        &vectors_.at(layout_.classifier->embedding.name)[planes[row] * x.columns];
    std::transform(plane, plane + x.columns, x[row], x[row], std::plus());
  }
  return tape.input(std::move(x), watcher_of_(table.name));
}

Activations& TapedModel::stack(Tape& tape, const StackLayout& layout, Activations* x,
                               Activations* source) {
  const auto normed = [&](const TensorSpec& norm) -> Activations& {
    return tape.rms_norm(*x, vectors_.at(norm.name));
  };
  const std::span<const TokenRange> own = source != nullptr ? outputs_ : inputs_;
  const auto width = static_cast<std::size_t>(config_.d_inner());
  std::span<const float> positions;
  for (const auto& [self, bias, cross, dense] : layout.layers) {
    if (bias) positions = vectors_.at(bias->name);
    Activations& qkv = linear(tape, normed(self.norm), MatrixSpec::of(self).name);
    x = &linear(tape, tape.attend({qkv}, {qkv, width}, {qkv, 2 * width}, {own, own, positions}),
                self.o.name, x);
    if (cross) {
      Activations& q = linear(tape, normed(cross->norm), cross->q.name);
      Activations& k = linear(tape, *source, cross->k.name);
      Activations& v = linear(tape, *source, cross->v.name);
      x = &linear(tape, tape.attend({q}, {k}, {v}, {own, inputs_}), cross->o.name, x);
    }
    Activations& h = normed(dense.norm);
    Activations& inner = linear(tape, h, dense.activated.name);
    Activations* const gate = dense.up ? &linear(tape, h, dense.up->name) : nullptr;
    x = &linear(tape, tape.activate(inner, gate), dense.down.name, x);
  }
  return normed(layout.final_norm);
}

Activations& TapedModel::linear(Tape& tape, Activations& x, const std::string& name,
                                Activations* residual) {
  return tape.linear(x, matrices_.at(name), watcher_of_(name), residual);
}

}  // namespace imf
