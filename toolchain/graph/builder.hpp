// An ONNX graph under construction. It knows weights by shape only, until they are written.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace imf::graph {

/// ONNX's own numbers.
enum class Type : std::uint8_t { f32 = 1, u8 = 2, i8 = 3, i64 = 7, f16 = 10 };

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

struct TensorHeader {
  std::string name;
  Type type = Type::f32;
  Ints shape;

  [[nodiscard]] std::uint64_t bytes() const;
};

/// Owns an array of any type, and shows its bytes.
struct Blob {
  std::shared_ptr<const void> owner;
  std::string_view bytes;

  Blob() = default;
  template <typename T>
  explicit Blob(std::vector<T> values) {
    const auto held = std::make_shared<const std::vector<T>>(std::move(values));
    owner = held;
    bytes = {reinterpret_cast<const char*>(held->data()), held->size() * sizeof(T)};
  }
};

/// Initializers that one computation yields: its blobs, joined, are their bytes in order.
struct WeightGroup {
  std::vector<TensorHeader> tensors;
  std::function<std::vector<Blob>()> produce;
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
    TensorHeader header;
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
