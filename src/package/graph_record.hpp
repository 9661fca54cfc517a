// What imf's own graphs say of themselves, in their ONNX metadata.
#pragma once

#include <string>

#include "package/package.hpp"

namespace imf {

class MemberInput;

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

/// Finds the record before or after the weights, which it passes over without holding them.
GraphRecord read_graph_record(MemberInput& input);
GraphRecord read_graph_record(const ZipReader& zip, const ZipEntry& entry, Meter& meter);
GraphRecord read_encoder_record(const Package& package, const Progress& progress);

}  // namespace imf
