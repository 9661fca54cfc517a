// Finding, verifying and remembering the model index.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "archive/yaml.hpp"
#include "base/file.hpp"
#include "imf/common.hpp"

namespace imf {

struct LoadedIndex {
  std::string source;
  Yaml yaml{};
  std::vector<std::string> warnings{};
  std::exception_ptr
      outage{};  ///< Set if this is the last copy seen: why the index is out of reach.
};

/// `source` is a URL or a path, or empty for the usual one.
LoadedIndex load_index(std::string source, const Progress& progress);

/// Where models may be cached. Downloads go to the first.
std::vector<fs::path> cache_folders();

/// The URL to give libcurl. Runtimes take a file URL's path as it is, and release 0.1 escaped it.
std::string as_runtimes_read(const std::string& url);

}  // namespace imf
