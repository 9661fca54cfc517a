// An ONNX graph under construction. It knows weights by shape only, until they are written.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>
#include "quantize/weight_group.hpp"

namespace imf::graph {

using Type = ElementType;
using Ints = std::vector<std::int64_t>;
using Attributes = std::map<std::string, std::variant<std::int64_t, Ints>>;
/// A number, or the name of a dynamic axis.
using Dimension = std::variant<std::int64_t, std::string>;

class Graph;

/// A handle on a tensor in a graph.
struct Value {
  Graph* graph = nullptr;
  std::string name;
};

class Graph {
 public:
  struct Node {
    std::string op, domain;
    std::vector<std::string> inputs, outputs;
    Attributes attributes;
  };
  struct Port {
    std::string name;
    std::string value;
    Type type = Type::f32;
    std::vector<Dimension> shape;
  };
  struct Constant {
    GraphWeight header;
    std::string bytes;
  };

  Value input(const std::string& name, Type type, std::vector<Dimension> shape);
  void output(const std::string& name, const Value& value, std::vector<Dimension> shape);
  std::vector<Value> node(Node node, std::size_t output_count);
  /// A small tensor, held in the graph itself. Equal constants are shared.
  Value constant(Type type, Ints shape, std::string_view bytes);
  std::vector<Value> weights(WeightGroup group);

  std::string name;
  std::map<std::string, std::string> metadata;
  std::vector<Port> inputs, outputs;
  std::vector<Node> nodes;
  std::vector<Constant> constants;
  std::vector<WeightGroup> weight_groups;
};

}  // namespace imf::graph
