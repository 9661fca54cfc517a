#include "package/logit_scale.hpp"

#include <onnx/onnx_pb.h>

#include <cmath>
#include <map>
#include <vector>

#include "archive/names.hpp"

namespace imf {
namespace {

using onnx::TensorProto;

constexpr int kLongestPath = 16;

template <typename Stored>
std::vector<float> widened(const std::string& raw) {
  std::vector<Stored> stored(raw.size() / sizeof(Stored));
  raw.copy(reinterpret_cast<char*>(stored.data()), stored.size() * sizeof(Stored));
  return {stored.begin(), stored.end()};
}

/// Returns integers without their scales, and nothing for an unsupported type.
std::vector<float> values_of(const TensorProto& tensor) {
  if (tensor.float_data_size() > 0) return {tensor.float_data().begin(), tensor.float_data().end()};
  switch (tensor.data_type()) {
    case TensorProto::FLOAT:
      return widened<float>(tensor.raw_data());
    case TensorProto::FLOAT16:
      return widened<_Float16>(tensor.raw_data());
    case TensorProto::INT8:
      return widened<std::int8_t>(tensor.raw_data());
    case TensorProto::UINT8:
      return widened<std::uint8_t>(tensor.raw_data());
    default:
      return {};
  }
}

struct Matrix {
  std::vector<float> values;
  std::int64_t rows = 0, columns = 0;
  bool is_transposed = false;  ///< `values` is [columns, rows].

  [[nodiscard]] double at(std::int64_t row, std::int64_t column) const {
    return values[is_transposed ? column * rows + row : row * columns + column];
  }
};

/// The mean over tokens of the correlation of their two vectors, which no quantizer's scale or
/// zero point changes. `embedding` is [vocab, d_model], and `head` is [d_model, vocab].
double likeness(const Matrix& embedding, const Matrix& head) {
  double total = 0, tokens = 0;
  const auto count = static_cast<double>(embedding.columns);
  for (std::int64_t token = 0; token < embedding.rows; ++token) {
    double a = 0, b = 0, aa = 0, bb = 0, ab = 0;
    for (std::int64_t i = 0; i < embedding.columns; ++i) {
      const double x = embedding.at(token, i), y = head.at(i, token);
      a += x, b += y, aa += x * x, bb += y * y, ab += x * y;
    }
    const double spread = std::sqrt((count * aa - a * a) * (count * bb - b * b));
    if (spread > 0) total += (count * ab - a * b) / spread, ++tokens;
  }
  return total / tokens;
}

class TracedDecoder {
 public:
  explicit TracedDecoder(const onnx::GraphProto& graph) : graph_(graph) {
    for (const TensorProto& tensor : graph.initializer()) constants_[tensor.name()] = &tensor;
    for (const onnx::NodeProto& node : graph.node()) {
      for (const std::string& output : node.output()) {
        if (node.input_size() > 0) producers_[output] = &node;
        if (node.op_type() == "Constant" && node.attribute_size() == 1)
          constants_[output] = &node.attribute(0).t();
      }
    }
  }

  [[nodiscard]] std::optional<float> correction() const {
    const auto [head, scale] = walk_back_from_logits();
    if (!head || std::abs(scale * std::sqrt(head->rows) - 1) > 2e-3) return std::nullopt;
    for (const onnx::NodeProto& node : graph_.node()) {
      if (node.op_type() != "Gather" || node.input_size() == 0) continue;
      const std::optional<Matrix> table = matrix(node.input(0));
      if (!table || table->rows != head->columns || table->columns != head->rows) continue;
      // In between, a coarsely quantized tied head looks like one that was untied late.
      const double alike = likeness(*table, *head);
      if (alike > 0.999) return 1;
      if (alike < 0.95) return static_cast<float>(1 / scale);
    }
    return std::nullopt;
  }

 private:
  /// The head's weights, and the product of the constant factors between the last norm and the
  /// logits.
  [[nodiscard]] std::pair<std::optional<Matrix>, double> walk_back_from_logits() const {
    std::optional<Matrix> head;
    double scale = 1;
    std::string value = kLogitsOutput;
    for (int step = 0; step < kLongestPath && producers_.contains(value); ++step) {
      const onnx::NodeProto& node = *producers_.at(value);
      const std::string& op = node.op_type();
      value = node.input(0);
      if (op == "Cast" || op == "Identity" || op == "DynamicQuantizeLinear") continue;
      if (node.input_size() < 2) break;
      const std::optional<double> left = scalar(node.input(0)), right = scalar(node.input(1));
      if (op == "Mul" && (left || right)) {
        scale *= right ? *right : *left;
        value = node.input(right ? 0 : 1);
      } else if (op == "Div" && right) {
        scale /= *right;
      } else if (!head && (op == "MatMul" || op == "MatMulInteger")) {
        head = matrix(node.input(1));
        if (!head) break;
      } else if (head || op != "Mul") {  // After an integer head, a Mul applies its scales.
        break;
      }
    }
    return {head, scale};
  }

  /// The constant behind any casts and transposes, and whether it ends up transposed.
  [[nodiscard]] std::pair<const TensorProto*, bool> constant(std::string name) const {
    bool is_transposed = false;
    for (int step = 0; step < kLongestPath && producers_.contains(name); ++step) {
      const std::string& op = producers_.at(name)->op_type();
      if (op != "Cast" && op != "Identity" && op != "Transpose" && op != "DequantizeLinear") break;
      is_transposed ^= op == "Transpose";
      name = producers_.at(name)->input(0);
    }
    return {constants_.contains(name) ? constants_.at(name) : nullptr, is_transposed};
  }

  [[nodiscard]] std::optional<double> scalar(const std::string& name) const {
    const TensorProto* tensor = constant(name).first;
    if (tensor == nullptr || tensor->dims_size() > 1) return std::nullopt;
    const std::vector<float> values = values_of(*tensor);
    return values.size() == 1 ? std::optional<double>(values[0]) : std::nullopt;
  }

  [[nodiscard]] std::optional<Matrix> matrix(const std::string& name) const {
    const auto [tensor, is_transposed] = constant(name);
    if (tensor == nullptr || tensor->dims_size() != 2) return std::nullopt;
    Matrix found{values_of(*tensor), tensor->dims(is_transposed ? 1 : 0),
                 tensor->dims(is_transposed ? 0 : 1), is_transposed};
    const bool is_whole = found.rows > 0 && found.columns > 0 &&
                          std::ssize(found.values) / found.rows == found.columns;
    return is_whole ? std::optional(std::move(found)) : std::nullopt;
  }

  const onnx::GraphProto& graph_;
  std::map<std::string, const TensorProto*> constants_;
  std::map<std::string, const onnx::NodeProto*> producers_;
};

}  // namespace

std::optional<float> logit_correction(const std::string& graph) {
  onnx::ModelProto model;
  if (!model.ParseFromString(graph)) return std::nullopt;
  return TracedDecoder(model.graph()).correction();
}

}  // namespace imf
