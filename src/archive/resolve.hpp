// From a model id to a verified zip in the cache that all IMF runtimes share.
#pragma once

#include <string>

#include "base/yaml.hpp"

namespace imf {

/// Throws unless this is a version 1 index. `name` is for errors.
void require_index(const Yaml& index, const std::string& name);

/// A path is returned as it is. `index` is a URL or a path, or empty for the usual one.
fs::path resolve_model(const std::string& path_or_id, const std::string& index,
                       const Progress& progress);

}  // namespace imf
