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

/// The host's newest index, with the folder's zips and its own index merged in, so that no
/// published model is lost. A zip that is published with the same graphs but other metadata leaves
/// `zips`, and one loses its bare id to a more precise published zip. Throws if an id has other
/// weights there.
HostedIndex next_index(Host& host, const IndexFile& own, std::vector<ReleaseZip>& zips,
                       std::vector<std::string>& warnings);

}  // namespace imf
