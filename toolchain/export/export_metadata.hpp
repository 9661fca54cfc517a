// The metadata of an export: the user's YAML, their overrides, and defaults for the rest.
#pragma once

#include <string>
#include <vector>

#include "archive/metadata.hpp"
#include "export/old_zip.hpp"
#include "imf/export.hpp"

namespace imf {

struct ExportMetadata {
  std::string origin;                    ///< Its files, for messages.
  Metadata shared;                       ///< Common to all precisions. It has no digests yet.
  std::vector<std::string> guess_notes;  ///< Notes on keys guessed from the checkpoint's name.
  std::vector<Score> dropped_scores;     ///< Scores that imf measured on an earlier zip.

  /// `old` may be null. The options' file overrides its keys.
  ExportMetadata(const ExportOptions& options, const OldZip* old, bool is_rounded = false);
  [[nodiscard]] Metadata for_precision(Precision precision) const;
};

}  // namespace imf
