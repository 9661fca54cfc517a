// A release folder's own models.yaml, read as a list of changes to the published index.
#pragma once

#include <string>
#include <vector>

#include "catalog/index_writer.hpp"

namespace imf {

/// Merges `edits` into `index`, in which the keys in `backed` have just been written from zips.
/// A null value removes what the index has under its key.
void apply_edits(IndexFile& index, const IndexFile& edits, const std::vector<std::string>& backed,
                 std::vector<std::string>& warnings);

}  // namespace imf
