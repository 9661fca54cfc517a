// The runtimes ignore an index's `renames`, so each old id is also written out as a whole entry.
#pragma once

#include <string>
#include <vector>

#include "archive/yaml.hpp"

namespace imf {

/// Whether `renames` names this key, or the id that it is a precision of.
bool is_renamed(const Yaml& index, const std::string& key);

/// Gives each old id a copy of the entry that it now leads to, with `alias_for`, and drops imf's
/// copies that no rename asks for any more. The entries in `backed` have a zip, and are kept.
void write_out_renames(Yaml& index, const std::vector<std::string>& backed,
                       std::vector<std::string>& warnings);

}  // namespace imf
