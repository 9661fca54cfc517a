// One graph of an fp32 zip: its nodes in memory, and its weights in a file. That is the zip itself,
// unless they must be inflated.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "archive/graph_record.hpp"
#include "package/package.hpp"

namespace imf {

struct GraphNode {
  std::string name, op;
  std::vector<std::string> inputs, outputs;  ///< At least one of each.
};

/// An fp32 initializer, or the value of a Constant or a ConstantOfShape.
struct UnpackedTensor {
  std::vector<std::int64_t> shape;
  std::uint64_t offset = 0, bytes = 0;  ///< In the graph's file.
  std::string small_values{};           ///< In place of that, for one that `onnx` holds too.
};

struct UnpackedGraph {
  std::string name;  ///< For errors.
  std::string onnx;  ///< With each tensor that is in the file as one more input.
  GraphRecord record;
  std::vector<GraphNode> nodes;  ///< Constants aside.
  std::map<std::string, UnpackedTensor> tensors;
  std::map<std::string, double> numbers;  ///< The constants of one element, in fp32 or int64.
  Descriptor file;
  std::uint64_t file_size = 0;

  /// From the `first` float on. Safe on any number of threads.
  void read(const UnpackedTensor& tensor, std::size_t first, std::span<float> out) const;
};

/// The encoder, decoder.onnx, and the KV graph if runtimes use it. Checks their digests.
std::vector<UnpackedGraph> unpack_graphs(const Package& package, int threads,
                                         const Progress& progress);

}  // namespace imf
