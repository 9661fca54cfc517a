// The index on a host. Runtimes pin an index's URL, so each change is a new release, index-vN.
#pragma once

#include <string>
#include <vector>

#include "catalog/index_writer.hpp"
#include "publish/host.hpp"

namespace imf {

struct HostedIndex {
  std::string release, file, text;
};

/// The host's newest index, with the folder's own index and its zips on top, so that no published
/// model is lost. A zip loses its bare id to a more precise one that is published already. Throws
/// if a zip's id is published with other weights.
HostedIndex next_index(Host& host, const IndexFile& own, std::vector<ReleaseZip>& zips,
                       std::vector<std::string>& warnings);

}  // namespace imf
