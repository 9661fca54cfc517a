// The weights of a graph, and if need be its nodes, as they stream out of its zip.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "package/graph_record.hpp"
#include "package/package.hpp"

namespace imf {

/// As ONNX numbers them.
enum class ElementType : std::uint8_t { other = 0, f32 = 1, u8 = 2, i8 = 3, i64 = 7, f16 = 10 };

struct Initializer {
  std::string name;
  ElementType type = ElementType::other;
  std::vector<std::int64_t> shape;
  std::size_t bytes = 0;
  /// Fills its argument with the next of those bytes. What is left unread is passed over.
  std::function<void(std::span<std::byte>)> read;
};

/// Shows `visit` each initializer that ends in raw data, in the file's order, and holds none. The
/// digest is checked at the end, and its fault is thrown in place of any InputError before it.
void stream_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                         const std::function<void(const Initializer&)>& visit);

struct GraphNode {
  std::string name, op;
  std::vector<std::string> inputs, outputs;
};

/// The same, and it shows `visit_node` each node. The value of a Constant or a ConstantOfShape is
/// shown as an initializer, under the name of the node's output.
GraphRecord stream_graph(const Package& package, const ZipEntry& graph, Meter& meter,
                         const std::function<void(const Initializer&)>& visit,
                         const std::function<void(GraphNode)>& visit_node);

}  // namespace imf
