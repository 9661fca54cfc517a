// The registry file: which models to build, and from what.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "imf/export.hpp"

namespace imf {

struct Probe {
  std::string input;
  std::optional<std::string> output;  ///< Absent: it only has to run.
};

struct RegistryModel {
  std::string name;
  ExportOptions options;  ///< With paths resolved, and without `out`.
  std::vector<Probe> probes;
};

std::vector<RegistryModel> read_registry(const fs::path& path);

}  // namespace imf
