#include "quantize/quantized_model.hpp"

#include <algorithm>

#include "quantize/quantizer.hpp"
#include "quantize/rotation.hpp"
#include "t5/position_bias.hpp"
#include "t5/precision.hpp"
#include "tensors/transpose.hpp"

namespace imf {
namespace {

constexpr float kLargestHalf = 65504;

std::vector<Blob> in_form(std::vector<float> rows, const MatrixSpec& spec, MatrixForm form) {
  if (form == MatrixForm::f32) return {Blob(transposed<float>(rows, spec.outputs, spec.inputs))};
  if (form == MatrixForm::f16) return {Blob(transposed<_Float16>(rows, spec.outputs, spec.inputs))};
  counter_rotate(rows, rotation_size(spec.inputs));
  if (form == MatrixForm::int4) {
    Int4Rows rounded = quantize_int4(rows, spec.inputs);
    return {Blob(std::move(rounded.nibbles)), Blob(std::move(rounded.scales)),
            Blob(std::vector{rounded.scale_unit})};
  }
  Int8Rows rounded = quantize_int8(rows, spec.inputs);
  for (float& scale : rounded.scales) scale /= kActivationLevels;
  return {Blob(transposed<std::int8_t>(rounded.values, spec.outputs, spec.inputs)),
          Blob(std::move(rounded.scales))};
}

}  // namespace

/// A matrix that both decoders store is rounded for the first, and kept for the second.
struct QuantizedModel::Rounded {
  std::vector<Blob> take(const std::function<std::vector<Blob>()>& round,
                         std::uint64_t& kept_bytes) {
    // ByT5-small's decoder fits. Beyond this, memory matters more than rounding twice.
    constexpr std::uint64_t kMostKeptBytes = 96 << 20;
    const bool was_kept = !kept.empty();
    std::vector<Blob> blobs = was_kept ? std::exchange(kept, {}) : round();
    std::uint64_t bytes = 0;
    for (const Blob& blob : blobs) bytes += blob.bytes.size();
    if (was_kept) kept_bytes -= bytes;
    if (--uses_left > 0 && kept_bytes + bytes <= kMostKeptBytes) {
      kept = blobs;
      kept_bytes += bytes;
    }
    return blobs;
  }

  int uses_left = 0;
  std::vector<Blob> kept;
};

QuantizedModel::QuantizedModel(const WeightSource& weights, const Survey& survey,
                               Precision precision)
    : weights_(weights), survey_(survey), precision_(precision) {
  if (traits_of(precision).is_quantized)
    balance_ = balance_channels(weights.config(), weights.layout(), survey);
}

Rescaling QuantizedModel::rescaling_of(const TensorSpec& spec) const {
  return balance_.contains(spec.name) ? balance_.at(spec.name) : Rescaling();
}

QuantizedModel::Balanced QuantizedModel::balanced(const TensorSpec& spec,
                                                  const Rescaling& rescaling) const {
  return {.spec = MatrixSpec::of(spec),
          .largest = survey_[spec].largest,
          .load =
              [&weights = weights_, spec, rescaling] {
                std::vector<float> values = weights.read(spec);
                rescaling.apply(values, spec.columns());
                return values;
              },
          .input_factors = rescaling.input_factors};
}

StoredMatrix QuantizedModel::store(const Balanced& matrix, MatrixForm form) {
  if (form == MatrixForm::f16 && matrix.largest > kLargestHalf) form = MatrixForm::f32;
  StoredMatrix stored{
      matrix.spec,
      form,
      {stored_matrix(matrix.spec, form),
       [spec = matrix.spec, load = matrix.load, form] { return in_form(load(), spec, form); }}};
  if (form == MatrixForm::f32 || form == MatrixForm::f16) return stored;

  std::shared_ptr<Rounded>& rounded = rounded_[stored.group.tensors[0].name];
  if (!rounded) rounded = std::make_shared<Rounded>();
  ++rounded->uses_left;
  stored.group.produce = [rounded, kept_bytes = kept_bytes_, round = stored.group.produce] {
    return rounded->take(round, *kept_bytes);
  };
  if (!matrix.input_factors.empty()) {
    stored.input_scale = {{stored_input_scale(matrix.spec)},
                          [factors = matrix.input_factors] { return std::vector{Blob(factors)}; }};
  }
  return stored;
}

WeightGroup QuantizedModel::vector(const TensorSpec& spec, float factor) const {
  return {{stored_table(spec)}, [load = balanced(spec).load, factor] {
            std::vector<float> values = load();
            for (float& value : values) value *= factor;
            return std::vector{Blob(std::move(values))};
          }};
}

WeightGroup QuantizedModel::position_bias(const TensorSpec& spec, bool is_causal) const {
  return {
      {stored_position_table(weights_.config(), spec, is_causal)},
      [&weights = weights_, spec, is_causal] {
        return std::vector{Blob(position_table(weights.config(), weights.read(spec), is_causal))};
      }};
}

WeightGroup QuantizedModel::embedding(const TensorSpec& spec) const {
  const bool half = precision_ == Precision::fp16 && survey_[spec].largest <= kLargestHalf;
  return {{stored_table(spec, half ? ElementType::f16 : ElementType::f32)},
          [load = balanced(spec).load, half] {
            const std::vector<float> values = load();
            return std::vector{half ? Blob(transposed<_Float16>(values, values.size(), 1))
                                    : Blob(values)};
          }};
}

StoredMatrix QuantizedModel::head(const TensorSpec& spec) {
  return store(balanced(spec), precision_ == Precision::fp16 ? MatrixForm::f16 : MatrixForm::f32);
}

StoredMatrix QuantizedModel::linear(const TensorSpec& spec) {
  return store(balanced(spec), form_of(precision_, false));
}

StoredMatrix QuantizedModel::feed_forward(const TensorSpec& spec) {
  return store(balanced(spec), form_of(precision_, true));
}

StoredMatrix QuantizedModel::qkv(const AttentionLayout& attention) {
  Balanced stack = balanced(attention.q);
  stack.spec = MatrixSpec::of(attention);
  for (const TensorSpec* spec : {&attention.k, &attention.v}) {
    stack.largest = std::max(stack.largest, survey_[*spec].largest);
    stack.load = [above = stack.load, below = balanced(*spec).load] {
      std::vector<float> rows = above();
      const std::vector<float> more = below();
      rows.insert(rows.end(), more.begin(), more.end());
      return rows;
    };
  }
  return store(stack, form_of(precision_, false));
}

StoredMatrix QuantizedModel::project_heads(const TensorSpec& spec) {
  Balanced matrix = balanced(spec);
  matrix.spec.heads = weights_.config().num_heads;
  matrix.spec.outputs = weights_.config().d_kv;
  return store(matrix, form_of(precision_, false));
}

StoredMatrix QuantizedModel::expand_heads(const TensorSpec& spec) {
  const Config& config = weights_.config();
  // The stored columns are outputs here, and each output gets its own scale anyway.
  Rescaling of_rows = rescaling_of(spec);
  of_rows.column_factors.clear();
  return store(
      {.spec = {spec.name, config.d_model, config.d_kv, config.num_heads},
       .largest = survey_[spec].largest,
       .load = [load = balanced(spec, of_rows).load,
                &config] { return transposed<float>(load(), config.d_kv, config.d_model); }},
      form_of(precision_, false));
}

}  // namespace imf
