// Looking inside the graphs of a zip, without running them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "archive/graph_record.hpp"
#include "archive/metadata.hpp"

namespace imf {

struct GraphReview {
  std::string sha256;
  GraphRecord record;
  std::optional<Precision> precision;  ///< The coarsest in the graph. Empty without matrices.
  std::int64_t class_count = 0;        ///< As its output declares it, if it does.
  std::vector<std::string> faults;
};

/// Reads a graph once: its digest, and each way in which it breaks the format's rules.
GraphReview review_graph(const ZipReader& zip, const ZipEntry& entry, const Metadata& metadata,
                         Meter& meter);

}  // namespace imf
