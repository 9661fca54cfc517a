// The one table of the tensors that a zip's graphs store: their names, types and shapes. An export
// follows it to write a zip. The native engine, and an export from a zip, follow it to read one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "imf/common.hpp"
#include "t5/layout.hpp"

namespace imf {

/// As ONNX numbers them.
enum class ElementType : std::uint8_t { other = 0, f32 = 1, u8 = 2, i8 = 3, i64 = 7, f16 = 10 };

struct GraphWeight {
  std::string name;
  ElementType type = ElementType::f32;
  std::vector<std::int64_t> shape;

  [[nodiscard]] std::uint64_t bytes() const;
};

/// The weights of one matmul, x W^T.
struct MatrixSpec {
  std::string name;
  std::int64_t outputs = 0, inputs = 0;
  std::int64_t heads = 0;  ///< If not 0, each of this many heads has a matrix of that shape.

  static MatrixSpec of(const TensorSpec& spec) { return {spec.name, spec.rows(), spec.columns()}; }
  /// q, k and v, with their outputs side by side.
  static MatrixSpec of(const AttentionLayout& attention);
};

enum class MatrixForm : std::uint8_t { f32, f16, int8, int4 };

/// Only the feed-forward matrices go to int4. They hold most of the weights, and attention is far
/// more sensitive. In fp16, a matrix with a value out of range stays in fp32.
MatrixForm form_of(Precision precision, bool is_feed_forward);

/// In the order in which they are written:
/// - f32 and f16: the values, as [inputs, outputs], for each head.
/// - int8: the same, and then a scale for each output.
/// - int4: the nibbles, a scale for each block, and the unit of those scales.
std::vector<GraphWeight> stored_matrix(const MatrixSpec& matrix, MatrixForm form);
/// The scale for a quantized matrix's inputs, where it cannot be folded into an earlier weight.
GraphWeight stored_input_scale(const MatrixSpec& matrix);
/// A norm's weight, a bias or an embedding.
inline GraphWeight stored_table(const TensorSpec& spec, ElementType type = ElementType::f32) {
  return {spec.name, type, spec.shape};
}
/// [heads, distances], as `position_table` gives it.
GraphWeight stored_position_table(const Config& config, const TensorSpec& spec, bool is_causal);

}  // namespace imf
