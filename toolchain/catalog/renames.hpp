// The runtimes ignore an index's `renames`, so each old id is also written out as a whole entry.
#pragma once

#include <string>
#include <vector>

#include "archive/yaml.hpp"

namespace imf {

/// Gives each old id a copy of the entry that it now leads to, with `alias_for`, and drops imf's
/// copies that no rename asks for any more. It never replaces an entry that has a zip of its own.
void write_out_renames(Yaml& index, std::vector<std::string>& warnings);

}  // namespace imf
