// `<id>-vectors.json`, as the runtimes' publishing script reads it.
#pragma once

#include <string>
#include <vector>

#include "archive/metadata.hpp"

namespace imf {

struct TestVector {
  std::string src, out;
};

/// The one file that the inputs came from. Empty if they came from a pipe, or from several.
struct SourceSlice {
  std::string file, sha256;

  static SourceSlice of(const std::vector<fs::path>& paths, const Progress& progress);
};

struct VectorFile {
  std::string model;
  SourceSlice source;
  std::string zip_sha256;
  Digests graphs;
  std::optional<int> passes;  ///< A plane model's.
  std::vector<TestVector> vectors;

  /// Returns the name of a graph that the vectors were made with and this zip lacks, or `k_passes`
  /// if that differs, and otherwise "".
  [[nodiscard]] std::string other_graph(const Metadata& metadata) const;
};

/// Returns the name of the vectors file for a key of the index.
std::string vectors_name(const std::string& key);

/// `name` is for errors.
std::string vector_file_text(const VectorFile& file, const std::string& name);
/// Leaves out the source and the zip's digest, which no check needs.
VectorFile read_vector_file(const fs::path& path);

}  // namespace imf
