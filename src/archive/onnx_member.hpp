// Looking inside the graphs of a zip, without running them.
#pragma once

#include <string>
#include <vector>

#include "base/meter.hpp"
#include "base/yaml.hpp"
#include "base/zip_reader.hpp"

namespace imf {

struct GraphReview {
  std::string sha256;
  std::string weights_sha256;  ///< Empty if the graph does not record it.
  std::vector<std::string> faults;
};

/// Reads a graph once: its digest, and each way in which it breaks the format's rules.
GraphReview review_graph(const ZipReader& zip, const ZipEntry& entry, const Yaml& metadata,
                         Meter& meter);

/// The digest of the checkpoint that a graph came from, if its first bytes record one.
std::string recorded_weights(const ZipReader& zip, const ZipEntry& entry);

}  // namespace imf
