// The conformance vectors in a model's folder: a file for each key that its zips get in an index.
#pragma once

#include <string>
#include <vector>

#include "export/export_metadata.hpp"
#include "gate/vector_file.hpp"
#include "release/build_state.hpp"

namespace imf {

class BuiltVectors {
 public:
  BuiltVectors(const ExportOptions& options, const ExportMetadata& metadata,
               std::vector<std::string> texts);

  /// Whether the zip of one of these precisions lacks its vectors.
  [[nodiscard]] bool are_stale(const std::vector<Precision>& precisions,
                               const BuildState& state) const;
  /// Writes those that are stale, and returns warnings.
  std::vector<std::string> write(const std::vector<Precision>& precisions, BuildState& state) const;

 private:
  [[nodiscard]] std::string inputs_of(Precision precision, const BuildState& state) const;
  [[nodiscard]] std::vector<std::string> stale_keys(Precision precision,
                                                    const BuildState& state) const;

  const ExportOptions& options_;
  const ExportMetadata& metadata_;
  std::vector<std::string> texts_;
  SourceSlice source_;
};

std::string vectors_name(const std::string& key);

}  // namespace imf
