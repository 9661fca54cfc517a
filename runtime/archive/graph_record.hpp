// What imf's own graphs say of themselves, in their ONNX metadata.
#pragma once

#include <string>

#include "archive/archive.hpp"

namespace imf {

/// Empty for another exporter's graph.
struct GraphRecord {
  std::string weights_sha256;
  std::string prefix;
  bool any_past_shape = false;
  std::string config;  ///< As JSON.
  std::string layout;  ///< The revision.

  /// Takes one entry of a graph's metadata.
  void add(const std::string& key, const std::string& value);
};

/// Finds the record before or after the weights, which are skipped and not kept. If the record
/// comes first, as imf writes it, `graph` is left at the graph that follows.
GraphRecord read_graph_record(GraphInput& input, std::optional<ProtoMessage>* graph = nullptr);
/// This overload checks no digest, since it may read only the member's start. `meter` can cancel.
GraphRecord read_graph_record(const Archive& archive, const ZipEntry& entry, Meter& meter);
GraphRecord read_encoder_record(const Archive& archive, const Progress& progress);

}  // namespace imf
