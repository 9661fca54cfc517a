#include "graph/weight_nodes.hpp"

#include "archive/names.hpp"
#include "graph/ops.hpp"
#include "quantize/rotation.hpp"

namespace imf::graph {
namespace {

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

}  // namespace

Value WeightNodes::table(const WeightGroup& group) {
  const Value stored = graph_.weights(group)[0];
  return group.tensors[0].type == Type::f16 ? cast(stored, Type::f32) : stored;
}

Value WeightNodes::multiply(const Value& x, const StoredMatrix& matrix) {
  if (matrix.form == MatrixForm::int4) return multiply_int4(rotated(x, matrix), matrix);
  if (matrix.form == MatrixForm::int8) return multiply_int8(rotated(x, matrix), matrix);
  return multiply_float(x, matrix);
}

// fp16 is storage only: ONNX Runtime folds the Cast at load.
Value WeightNodes::multiply_float(const Value& x, const StoredMatrix& matrix) {
  return each_head(x, graph_.weights(matrix.group), [&](const Value& part, const Value& weight) {
    return matmul(part, matrix.form == MatrixForm::f16 ? cast(weight, Type::f32) : weight);
  });
}

// A Hadamard rotation spreads each outlier over its block, so that one scale suits a whole row.
// The stored weights hold the inverse rotation.
Value WeightNodes::rotated(const Value& x, const StoredMatrix& matrix) {
  Value leveled = matrix.input_scale ? x * table(*matrix.input_scale) : x;
  const std::int64_t size = rotation_size(matrix.spec.inputs);
  if (size == 1) return leveled;
  if (!rotated_.contains(leveled.name)) {
    Ints shape(matrix.spec.heads > 0 ? 3 : 2, 0);
    shape.insert(shape.end(), {matrix.spec.inputs / size, size});
    const Value rotation = graph_.constant(Type::f32, {size, size}, bytes_of(hadamard(size)));
    const Value mixed = matmul(reshape(leveled, shape), rotation);
    shape.pop_back();
    shape.back() = matrix.spec.inputs;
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

Value WeightNodes::multiply_int8(const Value& x, const StoredMatrix& matrix) {
  std::vector<Value> weights = graph_.weights(matrix.group);
  const Value scales = weights.back();
  weights.pop_back();

  const QuantizedRows rows = quantized(x);
  const Value sums = each_head(rows.values, weights, [](const Value& part, const Value& weight) {
    return op("MatMulInteger", {part, weight, activation_zero(part)});
  });
  // ONNX Runtime fuses the cast and the scaling into the matmul only if the scale is itself a
  // product at run time. The rows' scales stay out of the fusion, or a lone row would round
  // differently.
  const Value fusable = matrix.spec.heads > 0 ? scales : unfoldable_one() * scales;
  return cast(sums, Type::f32) * fusable * rows.largest;
}

Value WeightNodes::multiply_int4(const Value& x, const StoredMatrix& matrix) {
  const std::vector<Value> weights = graph_.weights(matrix.group);
  constexpr std::int64_t kComputeInInt8 = 4;
  return op(kInt4Operator, {x, weights[0], cast(weights[1], Type::f32) * weights[2]},
            {{"K", matrix.spec.inputs},
             {"N", matrix.spec.outputs},
             {"bits", 4},
             {"block_size", kInt4Block},
             {"accuracy_level", kComputeInInt8}},
            kInt4Domain);
}

}  // namespace imf::graph
