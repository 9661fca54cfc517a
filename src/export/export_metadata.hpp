// The metadata of an export: the user's YAML, their overrides, and defaults for the rest.
#pragma once

#include <string>
#include <vector>

#include "imf/export.hpp"
#include "support/yaml.hpp"

namespace imf {

struct ExportMetadata {
  Yaml yaml;                          ///< Valid, but for its precision and digests.
  std::vector<std::string> defaults;  ///< A note for each key that nobody gave.
  bool dropped_own_metric = false;    ///< One that imf measured on an earlier zip.

  explicit ExportMetadata(const ExportOptions& options);
  [[nodiscard]] Yaml for_precision(Precision precision) const;
};

/// Adds the CER that the gate measured.
Yaml with_measured_cer(Yaml metadata, const ParityResult& result);

}  // namespace imf
