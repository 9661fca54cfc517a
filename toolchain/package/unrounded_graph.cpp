#include "package/unrounded_graph.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "archive/names.hpp"

namespace imf {
namespace {

/// Activations keep their real values, so only stored integers keep their scales and zero points.
class Unrounder {
 public:
  explicit Unrounder(onnx::GraphProto& graph) : graph_(graph) {}

  void rewrite() {
    google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes;
    nodes.Swap(graph_.mutable_node());
    for (const onnx::TensorProto& tensor : graph_.initializer())
      widen(tensor.name(), tensor.data_type());
    for (onnx::ValueInfoProto& port : *graph_.mutable_input()) {
      if (is_fed_by_runtimes(port.name())) {
        widen_port(port);
      } else {
        widen(port.name(), port.type().tensor_type().elem_type());
      }
    }
    for (onnx::ValueInfoProto& port : *graph_.mutable_output()) widen_port(port);
    graph_.clear_value_info();
    for (onnx::NodeProto& node : nodes) {
      for (std::string& input : *node.mutable_input()) {
        if (widened_.contains(input)) input = widened_.at(input);
      }
      if (node.output_size() == 0 || !replace(node)) keep(std::move(node));
    }
  }

 private:
  using Type = onnx::TensorProto;

  static bool is_fed_by_runtimes(const std::string& port) {
    return port == kSourceInput || port.starts_with("past_");
  }

  static void widen_port(onnx::ValueInfoProto& port) {
    if (port.type().tensor_type().elem_type() == Type::FLOAT16)
      port.mutable_type()->mutable_tensor_type()->set_elem_type(Type::FLOAT);
  }

  static void set_integer(onnx::NodeProto& node, const char* name, std::int64_t value) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(value);
  }

  /// Adds a node, and returns the name of its output.
  std::string add(const char* op, std::initializer_list<std::string> inputs,
                  const std::string& output = "") {
    onnx::NodeProto& node = *graph_.add_node();
    node.set_op_type(op);
    for (const std::string& input : inputs) node.add_input(input);
    node.add_output(output.empty() ? fmt::format("imf.unrounded.{}", graph_.node_size()) : output);
    return node.output(0);
  }

  onnx::NodeProto& newest() { return *graph_.mutable_node()->rbegin(); }

  void widen(const std::string& stored, int type) {
    if (type != Type::FLOAT16 && type != Type::INT8 && type != Type::UINT8) return;
    widened_[stored] = add("Cast", {stored});
    set_integer(newest(), "to", Type::FLOAT);
    if (type != Type::FLOAT16) stored_integers_.insert(widened_[stored]);
  }

  /// Returns the node's input at index `value`, minus its input at index `zero_point`.
  std::string centred(const onnx::NodeProto& node, int value, int zero_point) {
    const bool has_zero_point = zero_point < node.input_size() && !node.input(zero_point).empty();
    if (!has_zero_point || !stored_integers_.contains(node.input(value))) return node.input(value);
    return add("Sub", {node.input(value), node.input(zero_point)});
  }

  /// As `centred`, times the scale that follows the value among the node's inputs.
  std::string dequantized(const onnx::NodeProto& node, int value) {
    if (!stored_integers_.contains(node.input(value))) return node.input(value);
    return add("Mul", {centred(node, value, value + 2), node.input(value + 1)});
  }

  /// Broadcasting pairs a list of scales with the columns, so per-row scales need a new shape.
  void turn_row_scales(onnx::NodeProto& node) {
    const bool is_by_row = std::ranges::any_of(
        node.attribute(), [](const auto& one) { return one.name() == "axis" && one.i() == 0; });
    for (int i = 1; is_by_row && i < node.input_size(); ++i) {
      node.set_input(i, add("Flatten", {node.input(i)}));
      set_integer(newest(), "axis", 0);
      node.set_input(i, add("Transpose", {node.input(i)}));
    }
  }

  /// Returns false unless the node is one that rounds, or computes on integers.
  bool replace(onnx::NodeProto& node) {
    const auto is = [&](const char* op, int inputs) {
      return node.op_type() == op && node.input_size() >= inputs;
    };
    const std::string& output = node.output(0);
    if (is("DynamicQuantizeLinear", 1) && node.output_size() > 1) {
      add("Identity", {node.input(0)}, output);
      Type& scale = *graph_.add_initializer();
      scale.set_name(node.output(1));
      scale.set_data_type(Type::FLOAT);
      scale.add_float_data(1);
    } else if (is("QuantizeLinear", 1) || is("Clip", 1)) {
      // transformers clips the hidden states of an fp16 model to what fp16 can hold.
      add("Identity", {node.input(0)}, output);
    } else if (is("DequantizeLinear", 2)) {
      turn_row_scales(node);
      add("Identity", {dequantized(node, 0)}, output);
    } else if (is("MatMulInteger", 2)) {
      add("MatMul", {centred(node, 0, 2), centred(node, 1, 3)}, output);
    } else if (is("QLinearMatMul", 6)) {
      add("MatMul", {dequantized(node, 0), dequantized(node, 3)}, output);
    } else {
      return false;
    }
    return true;
  }

  void keep(onnx::NodeProto old) {
    onnx::NodeProto& node = *graph_.add_node() = std::move(old);
    if (node.output_size() == 0) return;
    // A lookup or a transposition may come between a table and its scale.
    if (node.input_size() > 0 && stored_integers_.contains(node.input(0)))
      stored_integers_.insert(node.output(0));
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.name() == "to" && attribute.i() == Type::FLOAT16) attribute.set_i(Type::FLOAT);
      if (attribute.t().data_type() == Type::FLOAT16) widen(node.output(0), Type::FLOAT16);
    }
  }

  onnx::GraphProto& graph_;
  std::map<std::string, std::string> widened_;  // The fp32 twin of each narrow constant.
  std::set<std::string> stored_integers_;
};

}  // namespace

void remove_rounding(onnx::GraphProto& graph) { Unrounder(graph).rewrite(); }

}  // namespace imf
