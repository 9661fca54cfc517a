// Checking, describing and packing IMF zips.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "imf/common.hpp"

namespace imf {

enum class Compression : std::uint8_t {
  automatic,  ///< Store float zips, deflate integer ones.
  store,
  deflate,
};

/// Parses auto, store or deflate. Throws UsageError otherwise.
IMF_API Compression parse_compression(std::string_view name);

struct Validation {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  [[nodiscard]] bool ok() const { return errors.empty(); }
};

/// Lists every fault of a zip. `strict` adds the checks that a release must pass.
IMF_API Validation validate(const std::filesystem::path& zip, bool strict = false,
                            const Progress& progress = {});

struct ZipMember {
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
  std::string weights_sha256;  ///< The checkpoint that a graph came from; empty if not recorded.
  bool edited = false;         ///< Whether the graph was changed after imf exported it.
};

struct ZipInfo {
  std::string metadata_yaml;  ///< The digests are under `sha256`, a plane zip's too.
  std::string metadata_json;  ///< The metadata as a JSON object.
  std::vector<ZipMember> members;
  std::vector<std::string> damage{};  ///< Each member that fails its CRC or its digest, or is gone.
};

/// Reads the metadata and the member list, and verifies each member's bytes.
IMF_API ZipInfo info(const std::filesystem::path& zip, const Progress& progress = {});

struct PackOptions {
  std::filesystem::path source{};  ///< A folder or a zip that holds the graphs.
  std::filesystem::path metadata{};
  std::filesystem::path out{};
  std::filesystem::path readme{};  ///< Empty: the source's README.md, or a generated one.
  Compression compression = Compression::automatic;
  bool force = false;  ///< Lets a zip without a parity record replace one that has one.
  Progress progress{};
};

/// Packs existing graphs and computes their digests. Only a zip that validates is written.
/// Returns warnings.
IMF_API std::vector<std::string> pack(const PackOptions& options);

}  // namespace imf
