#include "graph/builder.hpp"

#include <fmt/format.h>

namespace imf::graph {

Value Graph::input(const std::string& name, Type type, std::vector<Dimension> shape) {
  inputs.push_back({name, name, type, std::move(shape)});
  return {this, name};
}

void Graph::output(const std::string& name, const Value& value, std::vector<Dimension> shape) {
  outputs.push_back({name, value.name, Type::f32, std::move(shape)});
}

std::vector<Value> Graph::node(Node node, std::size_t output_count) {
  std::vector<Value> results;
  for (std::size_t i = 0; i < output_count; ++i) {
    node.outputs.push_back(fmt::format("{}_{}_{}", node.op, nodes.size(), i));
    results.push_back({this, node.outputs.back()});
  }
  nodes.push_back(std::move(node));
  return results;
}

Value Graph::constant(Type type, Ints shape, std::string_view bytes) {
  for (const Constant& known : constants) {
    if (known.header.type == type && known.header.shape == shape && known.bytes == bytes) {
      return {this, known.header.name};
    }
  }
  const std::string constant_name = fmt::format("constant_{}", constants.size());
  constants.push_back({{constant_name, type, std::move(shape)}, std::string(bytes)});
  return {this, constant_name};
}

std::vector<Value> Graph::weights(WeightGroup group) {
  std::vector<Value> values;
  values.reserve(group.tensors.size());
  for (const GraphWeight& tensor : group.tensors) values.push_back({this, tensor.name});
  weight_groups.push_back(std::move(group));
  return values;
}

}  // namespace imf::graph
