// The metadata of an export: the user's YAML, their overrides, and defaults for the rest.
#pragma once

#include <string>
#include <vector>

#include "format/metadata.hpp"
#include "imf/export.hpp"

namespace imf {

struct ExportMetadata {
  Metadata shared;                    ///< By all precisions. It has no digests yet.
  std::vector<std::string> defaults;  ///< A note for each key that nobody gave.
  std::vector<Score> dropped_scores;  ///< Those that imf measured on an earlier zip.

  explicit ExportMetadata(const ExportOptions& options);
  [[nodiscard]] Metadata for_precision(Precision precision) const;
};

}  // namespace imf
