// One graph of a zip: its nodes in memory, and its weights in a file. The file is the zip itself,
// unless the weights must be inflated.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "archive/graph_record.hpp"
#include "archive/initializers.hpp"
#include "package/package.hpp"

namespace imf {

struct GraphNode {
  std::string name, op;
  std::vector<std::string> inputs, outputs;  ///< At least one of each.
  std::int64_t axis = 1;  ///< The attribute, by default that of DequantizeLinear.

  /// Returns "" if the node has no input at that position.
  [[nodiscard]] std::string input(std::size_t place) const {
    return place < inputs.size() ? inputs[place] : "";
  }
};

/// An initializer, or the value of a Constant or a ConstantOfShape.
struct UnpackedTensor {
  ElementType type = ElementType::f32;  ///< Never `other`.
  std::vector<std::int64_t> shape;
  std::uint64_t offset = 0, bytes = 0;  ///< In the graph's file.
  std::vector<float> small_values{};    ///< Used instead, for a tensor that `onnx` holds too.

  [[nodiscard]] bool has_integers() const {
    return type == ElementType::i8 || type == ElementType::u8;
  }
};

struct UnpackedGraph {
  std::string name;  ///< For errors.
  std::string onnx;  ///< It computes in fp32, and has each tensor of the file as an input.
  GraphRecord record;
  std::vector<GraphNode> nodes;  ///< As they are in the zip, constants aside.
  std::map<std::string, UnpackedTensor> tensors;
  std::map<std::string, double> integers;  ///< The int64 constants of one element.
  Descriptor file;
  std::uint64_t file_size = 0;

  /// The coarsest among its tensors.
  [[nodiscard]] Precision precision() const;
  /// Reads unscaled values, from the `first` element on. Safe on any number of threads.
  void read(const UnpackedTensor& tensor, std::size_t first, std::span<float> out) const;
};

/// Unpacks the graphs of the zip's kind, in the kind's order, and checks their digests. The KV
/// graph is included only if runtimes use it.
std::vector<UnpackedGraph> unpack_graphs(const Package& package, int threads,
                                         const Progress& progress);

}  // namespace imf
