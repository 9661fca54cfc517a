// The rules of metadata.yaml.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/yaml.hpp"

namespace imf {

inline constexpr const char* kFormatName = "imf-v1";
inline constexpr const char* kTokenizerName = "bytes";
inline constexpr std::size_t kMinParitySamples = 500;

/// The largest cer_delta that a release may have, in percentage points.
double cer_delta_limit(Precision precision);

bool is_model_id(std::string_view text);
std::optional<Precision> precision_of(const Yaml& metadata);
std::string zip_name(const Yaml& metadata);

/// Reads metadata as people write it: known keys in any letter case, and text such as `no` or
/// `1.0` without its quotes.
Yaml read_metadata_file(const fs::path& path);

/// Every fault but those of the digests.
std::vector<std::string> metadata_faults(const Yaml& metadata);
/// What strict validation asks on top.
std::vector<std::string> release_faults(const Yaml& metadata);

}  // namespace imf
