#include "graph/weight_nodes.hpp"

#include <fmt/format.h>

#include "archive/names.hpp"
#include "graph/ops.hpp"
#include "quantize/quantizer.hpp"
#include "quantize/rotation.hpp"
#include "t5/precision.hpp"
#include "tensors/transpose.hpp"

namespace imf::graph {
namespace {

constexpr float kLargestHalf = 65504;
constexpr float kActivationLevels = 127;
constexpr std::uint8_t kActivationZero = 128;

Value activation_zero(const Value& like) {
  return like.graph->constant(Type::u8, {}, bytes_of(std::array{kActivationZero}));
}

/// Multiplies each head's slice of `x` by its own weight. ONNX Runtime prepacks only 2-D weights,
/// and would repack a stack of them on every step.
template <typename Multiply>
Value each_head(const Value& x, const std::vector<Value>& weights, const Multiply& multiply) {
  std::vector<Value> parts = split(x, std::ssize(weights), 1, 1);
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = multiply(parts[i], weights[i]);
  return concat(parts, 1);
}

std::vector<float> counter_rotated(std::vector<float> rows, std::int64_t inputs) {
  counter_rotate(rows, rotation_size(inputs));
  return rows;
}

}  // namespace

WeightNodes::WeightNodes(Graph& graph, const WeightSource& weights, const Survey& survey,
                         Precision precision)
    : graph_(graph), weights_(weights), survey_(survey), precision_(precision) {
  if (traits_of(precision).is_quantized) {
    balance_ = balance_channels(weights.config(), weights.layout(), survey);
  }
}

std::vector<TensorHeader> WeightNodes::Matrices::headers(Type type) const {
  std::vector<TensorHeader> headers;
  headers.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) {
    headers.push_back({per_head ? fmt::format("{}.{}", name, i) : name, type, {inputs, outputs}});
  }
  return headers;
}

WeightNodes::Matrices WeightNodes::whole(const TensorSpec& spec) const {
  const Rescaling rescaling = balance_.contains(spec.name) ? balance_.at(spec.name) : Rescaling();
  return {.name = spec.name,
          .largest = survey_[spec].largest,
          .outputs = spec.rows(),
          .inputs = spec.columns(),
          .load =
              [&weights = weights_, spec, rescaling] {
                std::vector<float> values = weights.read(spec);
                rescaling.apply(values, spec.columns());
                return values;
              },
          .input_factors = rescaling.input_factors};
}

bool WeightNodes::stores_half(float largest) const {
  return precision_ == Precision::fp16 && largest <= kLargestHalf;
}

Value WeightNodes::vector(const TensorSpec& spec, float factor) {
  return graph_.weights({{{spec.name, Type::f32, spec.shape}}, [load = whole(spec).load, factor] {
                           std::vector<float> values = load();
                           for (float& value : values) value *= factor;
                           return std::vector{Blob(std::move(values))};
                         }})[0];
}

Value WeightNodes::embedding(const TensorSpec& spec) {
  const bool half = stores_half(survey_[spec].largest);
  const Value table = graph_.weights(
      {{{spec.name, half ? Type::f16 : Type::f32, spec.shape}}, [load = whole(spec).load, half] {
         const std::vector<float> values = load();
         return std::vector{half ? Blob(transposed<_Float16>(values, values.size(), 1))
                                 : Blob(values)};
       }})[0];
  return half ? cast(table, Type::f32) : table;
}

Value WeightNodes::head(const Value& x, const TensorSpec& spec) {
  return multiply_float(x, whole(spec));
}

Value WeightNodes::linear(const Value& x, const TensorSpec& spec) {
  return multiply(x, whole(spec));
}

Value WeightNodes::wide_linear(const Value& x, const TensorSpec& spec) {
  const Matrices matrices = whole(spec);
  return precision_ == Precision::int4 ? multiply_int4(rotated(x, matrices), matrices)
                                       : multiply(x, matrices);
}

Value WeightNodes::stacked_linear(const Value& x, const std::vector<TensorSpec>& specs) {
  Matrices stack = whole(specs[0]);
  stack.name += ".stacked";
  for (const TensorSpec& spec : std::span(specs).subspan(1)) {
    stack.largest = std::max(stack.largest, survey_[spec].largest);
    stack.outputs += spec.rows();
    stack.load = [above = stack.load, below = whole(spec).load] {
      std::vector<float> rows = above();
      const std::vector<float> more = below();
      rows.insert(rows.end(), more.begin(), more.end());
      return rows;
    };
  }
  return multiply(x, stack);
}

Value WeightNodes::project_heads(const Value& x, const TensorSpec& spec) {
  Matrices matrices = whole(spec);
  matrices.per_head = true;
  matrices.count = weights_.config().num_heads;
  matrices.outputs = weights_.config().d_kv;
  return multiply(x, matrices);
}

Value WeightNodes::expand_heads(const Value& x, const TensorSpec& spec) {
  const Config& config = weights_.config();
  // The stored columns are outputs here, and each output gets its own scale anyway.
  if (balance_.contains(spec.name)) balance_[spec.name].column_factors.clear();
  return multiply(
      x, {.name = spec.name,
          .largest = survey_[spec].largest,
          .count = config.num_heads,
          .outputs = config.d_model,
          .inputs = config.d_kv,
          .per_head = true,
          .load = [load = whole(spec).load,
                   &config] { return transposed<float>(load(), config.d_kv, config.d_model); },
          .input_factors = {}});
}

Value WeightNodes::multiply(const Value& x, const Matrices& matrices) {
  if (!traits_of(precision_).is_quantized) return multiply_float(x, matrices);
  return multiply_int8(rotated(x, matrices), matrices);
}

// fp16 is storage only: ONNX Runtime folds the Cast at load.
Value WeightNodes::multiply_float(const Value& x, const Matrices& matrices) {
  const bool half = stores_half(matrices.largest);
  const std::vector<Value> weights = graph_.weights(
      {matrices.headers(half ? Type::f16 : Type::f32), [m = matrices, half] {
         return std::vector{half ? Blob(transposed<_Float16>(m.load(), m.outputs, m.inputs))
                                 : Blob(transposed<float>(m.load(), m.outputs, m.inputs))};
       }});
  return each_head(x, weights, [&](const Value& part, const Value& weight) {
    return matmul(part, half ? cast(weight, Type::f32) : weight);
  });
}

// A Hadamard rotation spreads each outlier over its block, so that one scale suits a whole row.
// The stored weights hold the inverse rotation.
Value WeightNodes::rotated(const Value& x, const Matrices& matrices) {
  Value leveled = x;
  if (!matrices.input_factors.empty()) {
    leveled = x * graph_.weights({{{matrices.name + ".input_scale", Type::f32, {matrices.inputs}}},
                                  [factors = matrices.input_factors] {
                                    return std::vector{Blob(factors)};
                                  }})[0];
  }
  const std::int64_t size = rotation_size(matrices.inputs);
  if (size == 1) return leveled;
  if (!rotated_.contains(leveled.name)) {
    Ints shape(matrices.per_head ? 3 : 2, 0);
    shape.insert(shape.end(), {matrices.inputs / size, size});
    const Value rotation = graph_.constant(Type::f32, {size, size}, bytes_of(hadamard(size)));
    const Value mixed = matmul(reshape(leveled, shape), rotation);
    shape.pop_back();
    shape.back() = matrices.inputs;
    rotated_[leveled.name] = reshape(mixed, shape);
  }
  return rotated_[leveled.name];
}

// Each row has its own scale, so its result does not depend on the rest of the batch.
WeightNodes::QuantizedRows WeightNodes::quantized(const Value& x) {
  if (!quantized_.contains(x.name)) {
    const Value largest = reduce("ReduceMax", op("Abs", {x})) + 1e-30F;
    const Value values =
        op("QuantizeLinear", {x / largest, scalar(x, 1 / kActivationLevels), activation_zero(x)});
    quantized_[x.name] = {.values = values, .largest = largest};
  }
  return quantized_[x.name];
}

Value WeightNodes::unfoldable_one() {
  if (one_.graph == nullptr) {
    const Value count = op("Size", {{&graph_, graph_.inputs[0].name}});
    one_ = cast(op("GreaterOrEqual", {count, integer(count, 0)}), Type::f32);
  }
  return one_;
}

Value WeightNodes::multiply_int8(const Value& x, const Matrices& matrices) {
  std::vector<TensorHeader> headers = matrices.headers(Type::i8);
  headers.push_back(
      {matrices.name + ".scale", Type::f32,
       matrices.per_head ? Ints{matrices.count, 1, matrices.outputs} : Ints{matrices.outputs}});
  std::vector<Value> weights = graph_.weights(
      {headers, [m = matrices] {
         Int8Rows rows = quantize_int8(counter_rotated(m.load(), m.inputs), m.inputs);
         for (float& scale : rows.scales) scale /= kActivationLevels;
         return std::vector{Blob(transposed<std::int8_t>(rows.values, m.outputs, m.inputs)),
                            Blob(std::move(rows.scales))};
       }});
  const Value scales = weights.back();
  weights.pop_back();

  const QuantizedRows rows = quantized(x);
  const Value sums = each_head(rows.values, weights, [](const Value& part, const Value& weight) {
    return op("MatMulInteger", {part, weight, activation_zero(part)});
  });
  // ONNX Runtime fuses the cast and the scaling into the product only if the scale is itself a
  // product at run time. The rows' scales stay out of it, or a lone row would round differently.
  const Value fusable = matrices.per_head ? scales : unfoldable_one() * scales;
  return cast(sums, Type::f32) * fusable * rows.largest;
}

Value WeightNodes::multiply_int4(const Value& x, const Matrices& matrices) {
  const std::int64_t blocks = (matrices.inputs + kInt4Block - 1) / kInt4Block;
  const std::vector<Value> weights = graph_.weights(
      {{{matrices.name, Type::u8, {matrices.outputs, blocks, kInt4Block / 2}},
        {matrices.name + ".scale", Type::f16, {matrices.outputs * blocks}},
        {matrices.name + ".scale_unit", Type::f32, {}}},
       [m = matrices] {
         Int4Rows rows = quantize_int4(counter_rotated(m.load(), m.inputs), m.inputs);
         return std::vector{Blob(std::move(rows.nibbles)), Blob(std::move(rows.scales)),
                            Blob(std::vector{rows.scale_unit})};
       }});
  constexpr std::int64_t kComputeInInt8 = 4;
  return op(kInt4Operator, {x, weights[0], cast(weights[1], Type::f32) * weights[2]},
            {{"K", matrices.inputs},
             {"N", matrices.outputs},
             {"bits", 4},
             {"block_size", kInt4Block},
             {"accuracy_level", kComputeInInt8}},
            kInt4Domain);
}

}  // namespace imf::graph
