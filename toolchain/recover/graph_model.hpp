// A T5 as it is found in the graphs of a zip.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "recover/graph_contents.hpp"
#include "t5/layout.hpp"

namespace imf {

struct GraphPair {
  GraphContents encoder, decoder;  ///< Both are a plane model's one graph.
  bool is_plane = false;

  /// Returns the graph that holds the layout's tensor of this name.
  [[nodiscard]] const GraphContents& holder(std::string_view tensor) const {
    return tensor.starts_with("encoder.") ? encoder : decoder;
  }
};

/// By the layout's names, and with matrices as PyTorch has them.
using GraphTensors = std::map<std::string, GraphTensor>;

/// The graphs must outlive the model.
struct GraphModel {
  Config config;  ///< Its output scale is the graph's, which may be wrong.
  /// One for each tensor of the layout, by its name.
  std::map<std::string, std::function<std::vector<float>()>> readers;
};

/// Throws unless the tensor is there, and has this shape.
GraphTensor require_tensor(const GraphPair& graphs, const GraphTensors& tensors,
                           const std::string& name, const std::vector<std::int64_t>& shape);

/// Recovers the config, except for the position buckets, the scale and the tokens. The sizes come
/// from the tensors' shapes, and the epsilon and the activation from the encoder's nodes. The
/// position tables are [buckets, heads].
Config config_of_graphs(const GraphPair& graphs, const GraphTensors& tensors);
/// Throws unless a checkpoint could have this config.
void require_exportable(const GraphPair& graphs, const Config& config);

/// For graphs that PyTorch traced.
GraphModel read_traced_model(const GraphPair& graphs);
/// Reads fp32 graphs that imf wrote, including those that record no config.
GraphModel read_own_model(const GraphPair& graphs);

}  // namespace imf
