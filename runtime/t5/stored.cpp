#include "t5/stored.hpp"

#include <fmt/format.h>

#include "t5/blocks.hpp"
#include "t5/position_bias.hpp"

namespace imf {

std::uint64_t GraphWeight::bytes() const {
  using enum ElementType;
  std::uint64_t bytes = type == i64 ? 8 : type == f32 ? 4 : type == f16 ? 2 : 1;
  for (const std::int64_t size : shape) bytes *= size;
  return bytes;
}

MatrixSpec MatrixSpec::of(const AttentionLayout& attention) {
  return {attention.q.name + ".stacked", 3 * attention.q.rows(), attention.q.columns()};
}

MatrixForm form_of(Precision precision, bool is_feed_forward) {
  if (precision == Precision::fp32) return MatrixForm::f32;
  if (precision == Precision::fp16) return MatrixForm::f16;
  return precision == Precision::int4 && is_feed_forward ? MatrixForm::int4 : MatrixForm::int8;
}

std::vector<GraphWeight> stored_matrix(const MatrixSpec& matrix, MatrixForm form) {
  using enum ElementType;
  const auto& [name, outputs, inputs, heads] = matrix;
  const std::string scales = name + ".scale";
  if (form == MatrixForm::int4) {
    const std::int64_t blocks = (inputs + kInt4Block - 1) / kInt4Block;
    return {{name, u8, {outputs, blocks, kInt4Block / 2}},
            {scales, f16, {outputs * blocks}},
            {name + ".scale_unit", f32, {}}};
  }
  const ElementType type = form == MatrixForm::int8 ? i8 : form == MatrixForm::f16 ? f16 : f32;
  std::vector<GraphWeight> tensors;
  if (heads == 0) tensors.push_back({name, type, {inputs, outputs}});
  for (std::int64_t head = 0; head < heads; ++head)
    tensors.push_back({fmt::format("{}.{}", name, head), type, {inputs, outputs}});
  if (form == MatrixForm::int8) {
    using Shape = std::vector<std::int64_t>;
    tensors.push_back({scales, f32, heads > 0 ? Shape{heads, 1, outputs} : Shape{outputs}});
  }
  return tensors;
}

GraphWeight stored_input_scale(const MatrixSpec& matrix) {
  return {matrix.name + ".input_scale", ElementType::f32, {matrix.inputs}};
}

GraphWeight stored_position_table(const Config& config, const TensorSpec& spec, bool is_causal) {
  return {spec.name,
          ElementType::f32,
          {config.num_heads, config.max_distance + 1 + farthest_ahead(config, is_causal)}};
}

}  // namespace imf
