// The rules of metadata.yaml.
#pragma once

#include <string>
#include <vector>

#include "archive/metadata.hpp"
#include "base/file.hpp"

namespace imf {

inline constexpr std::size_t kMinParitySamples = 500;

bool is_model_id(std::string_view text);

/// Reads metadata as people write it: known keys in any letter case, and text such as `no` or
/// `1.0` without its quotes.
Yaml tidied_metadata(Yaml metadata);
Yaml read_metadata_file(const fs::path& path);

/// Lists every fault except those of the digests.
std::vector<std::string> metadata_faults(const Metadata& metadata);
/// Lists the further faults that only strict validation reports.
std::vector<std::string> release_faults(const Metadata& metadata);

}  // namespace imf
