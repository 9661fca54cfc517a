// The zips of a release folder, with the sizes and digests that an index gives for them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "archive/metadata.hpp"
#include "base/file.hpp"
#include "imf/common.hpp"

namespace imf {

/// Release hosts cap the size of one file, so larger zips are served in parts.
struct PartSizes {
  std::uint64_t largest_whole = 2'000'000'000;
  std::uint64_t part = 1'500'000'000;
};

/// A range of a zip's bytes, and the file that holds them.
struct ServedFile {
  fs::path path;
  std::uint64_t offset = 0, size = 0;
  std::string sha256;
};

struct ReleaseZip {
  Metadata metadata;
  Precision precision = Precision::fp32;
  std::string weights_sha256;  ///< Empty for another exporter's zip.
  ServedFile whole;
  std::vector<ServedFile> parts{};  ///< Empty if the zip is served whole.
  std::optional<ServedFile> native_prefix{};
  /// Its keys in the index. The bare id belongs to the model's most precise zip.
  std::vector<std::string> keys{};
};

struct ReleaseFolder {
  std::vector<ReleaseZip> zips;  ///< Sorted by id, and then from the most precise down.
  /// Each zip that fails strict validation, with the reason.
  std::vector<std::pair<fs::path, std::string>> faults;

  /// One indented line for each fault.
  [[nodiscard]] std::string fault_lines() const;
};

/// Finds the zips at any depth, and writes nothing. Throws if two zips disagree under one id.
ReleaseFolder read_release_folder(const fs::path& folder, const PartSizes& sizes,
                                  const Progress& progress);

/// Writes the zip's parts beside it, unless they are there already.
void write_parts(const ReleaseZip& zip, const Progress& progress);

/// The key's test vectors beside the zip, if there are any. Throws if they are for other graphs.
std::optional<fs::path> find_vectors(const ReleaseZip& zip, const std::string& key);

}  // namespace imf
