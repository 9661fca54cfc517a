#include "quantize/quantized_model.hpp"

#include <algorithm>

#include "t5/position_bias.hpp"
#include "t5/precision.hpp"
#include "tensors/transpose.hpp"

namespace imf {
namespace {

constexpr float kLargestHalf = 65504;

template <typename Value>
Value value_or_none(const std::map<std::string, Value>& values, const std::string& name) {
  return values.contains(name) ? values.at(name) : Value();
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
                               Precision precision, Rounding rounding)
    : weights_(weights), survey_(survey), precision_(precision), rounding_(std::move(rounding)) {
  if (!rounding_.moments.empty()) algebra_ = std::make_shared<Algebra>(rounding_.threads);
  if (traits_of(precision).is_quantized)
    balance_ = balance_channels(weights.config(), weights.layout(), survey);
}

Rescaling QuantizedModel::rescaling_of(const TensorSpec& spec) const {
  return value_or_none(balance_, spec.name);
}

// A coarse table needs room to be rounded upwards.
bool QuantizedModel::is_half(const TensorSpec& table) const {
  return rounding_.steps.contains(table.name)
             ? survey_[table].largest <= kLargestHalf / 8
             : precision_ == Precision::fp16 && survey_[table].largest <= kLargestHalf;
}

BalancedMatrix QuantizedModel::balanced(const MatrixSpec& matrix,
                                        const std::vector<TensorSpec>& parts) const {
  BalancedMatrix stack{.spec = matrix,
                       .load = {},
                       .rescaling = rescaling_of(parts[0]),
                       .moments = value_or_none(rounding_.moments, matrix.name),
                       .algebra = algebra_,
                       .step = value_or_none(rounding_.steps, matrix.name)};
  // The parts read the same inputs, so only their rows' factors differ.
  std::vector<float> row_factors;
  for (std::size_t rows = 0; const TensorSpec& part : parts) {
    stack.largest = std::max(stack.largest, survey_[part].largest);
    const std::vector<float> own = rescaling_of(part).row_factors;
    if (!own.empty()) row_factors.resize(rows, 1);
    row_factors.insert(row_factors.end(), own.begin(), own.end());
    rows += part.rows();
  }
  if (!row_factors.empty()) row_factors.resize(matrix.outputs, 1);
  stack.rescaling.row_factors = row_factors;
  stack.load = [&weights = weights_, parts, rescaling = stack.rescaling] {
    std::vector<float> rows = weights.read(parts[0]);
    for (const TensorSpec& part : std::span(parts).subspan(1)) {
      const std::vector<float> more = weights.read(part);
      rows.insert(rows.end(), more.begin(), more.end());
    }
    rescaling.apply(rows, parts[0].columns());
    return rows;
  };
  return stack;
}

StoredMatrix QuantizedModel::store(const BalancedMatrix& matrix, MatrixForm form) {
  if (form == MatrixForm::f16 && matrix.largest > kLargestHalf) form = MatrixForm::f32;
  StoredMatrix stored{matrix.spec, form, {stored_matrix(matrix.spec, form), [matrix, form] {
                                            return matrix.in_form(form);
                                          }}};
  if (form == MatrixForm::f32 || form == MatrixForm::f16) return stored;

  std::shared_ptr<Rounded>& rounded = rounded_[stored.group.tensors[0].name];
  if (!rounded) rounded = std::make_shared<Rounded>();
  ++rounded->uses_left;
  stored.group.produce = [rounded, kept_bytes = kept_bytes_, round = stored.group.produce] {
    return rounded->take(round, *kept_bytes);
  };
  if (!matrix.rescaling.input_factors.empty()) {
    stored.input_scale = {
        {stored_input_scale(matrix.spec)},
        [factors = matrix.rescaling.input_factors] { return std::vector{Blob(factors)}; }};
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
  const bool half = is_half(spec);
  return {{stored_table(spec, half ? ElementType::f16 : ElementType::f32)},
          [table = balanced(spec), half] {
            const std::vector<float> values = table.as_table();
            return std::vector{half ? Blob(transposed<_Float16>(values, values.size(), 1))
                                    : Blob(values)};
          }};
}

StoredMatrix QuantizedModel::head(const TensorSpec& spec) {
  return store(balanced(spec), is_half(spec) ? MatrixForm::f16 : MatrixForm::f32);
}

StoredMatrix QuantizedModel::linear(const TensorSpec& spec) {
  return store(balanced(spec), form_of(precision_, false));
}

StoredMatrix QuantizedModel::feed_forward(const TensorSpec& spec) {
  return store(balanced(spec), form_of(precision_, true));
}

StoredMatrix QuantizedModel::qkv(const AttentionLayout& attention) {
  return store(balanced(MatrixSpec::of(attention), {attention.q, attention.k, attention.v}),
               form_of(precision_, false));
}

StoredMatrix QuantizedModel::project_heads(const TensorSpec& spec) {
  BalancedMatrix matrix = balanced(spec);
  matrix.spec.heads = weights_.config().num_heads;
  matrix.spec.outputs = weights_.config().d_kv;
  return store(matrix, form_of(precision_, false));
}

StoredMatrix QuantizedModel::expand_heads(const TensorSpec& spec) {
  const Config& config = weights_.config();
  BalancedMatrix matrix = balanced(spec);
  matrix.spec = {spec.name, config.d_model, config.d_kv, config.num_heads};
  matrix.moments = value_or_none(rounding_.moments, folded_name(spec.name));
  // The stored columns are outputs here, and each output gets its own scale anyway.
  const Rescaling of_rows{
      .row_factors = matrix.rescaling.row_factors, .column_factors = {}, .input_factors = {}};
  matrix.rescaling = {
      .row_factors = {}, .column_factors = of_rows.row_factors, .input_factors = {}};
  matrix.load = [&weights = weights_, spec, of_rows, &config] {
    std::vector<float> rows = weights.read(spec);
    of_rows.apply(rows, config.d_model);
    return transposed<float>(rows, config.d_kv, config.d_model);
  };
  return store(matrix, form_of(precision_, false));
}

}  // namespace imf
