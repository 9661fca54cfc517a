// The conformance vectors in a model's folder: a file for each key that its zips get in an index.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "export/export_metadata.hpp"
#include "package/vector_file.hpp"
#include "release/build_state.hpp"

namespace imf {

class BuiltVectors {
 public:
  /// `current` are the precisions whose zips are as the state records them.
  BuiltVectors(const ExportOptions& options, const ExportMetadata& metadata,
               std::vector<std::string> texts, const std::vector<Precision>& current,
               BuildState& state);

  [[nodiscard]] bool are_current() const { return stale_.empty() && orphans_.empty(); }
  /// Writes the stale files, removes those whose zip is no longer fit for an index, and returns
  /// warnings.
  std::vector<std::string> update();

 private:
  struct Stale {
    std::string inputs;
    std::vector<std::string> keys;
  };

  /// Drops the key's vectors, but only if a build wrote them.
  void drop(const std::string& key);

  const ExportOptions& options_;
  std::vector<std::string> texts_;
  BuildState& state_;
  SourceSlice source_;
  std::map<fs::path, Stale> stale_;  ///< By zip.
  std::vector<fs::path> orphans_;
};

}  // namespace imf
