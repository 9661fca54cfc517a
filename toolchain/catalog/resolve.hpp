// From a model id to a verified zip in the cache that all IMF runtimes share.
#pragma once

#include <string>
#include <vector>

#include "imf/common.hpp"
#include "system/paths.hpp"

namespace imf {

struct ResolvedModel {
  fs::path path;
  std::vector<std::string> warnings;
};

/// A path is returned as it is. `index` is a URL or a path, or empty for the usual one.
ResolvedModel resolve_model(const std::string& path_or_id, const std::string& index,
                            const Progress& progress);

}  // namespace imf
