// What models.yaml says of one model. Fetching it is left to the caller.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "archive/yaml.hpp"

namespace imf {

/// The `size` and `sha256` of the start of a zip, which holds all that the native engine reads.
inline constexpr const char* kNativePrefixKey = "native_prefix";

/// Throws unless this is a version 1 index. `name` is for errors.
void require_index(const Yaml& index, const std::string& name);
/// Throws unless `digest_file`, the text of the .sha256 file beside the index, fits its bytes.
void check_index_digest(std::string_view bytes, std::string_view digest_file,
                        const std::string& name);

struct Download {
  std::string url;
  std::string sha256;
  std::uint64_t size = 0;  ///< 0 when unknown.
};

/// Parses the fields of an entry, or of one of its parts. `where` is for errors.
Download parse_download(const Yaml& fields, const std::string& where);

struct IndexEntry {
  /// Follows renames. Throws if the id is unknown, or its entry unusable.
  IndexEntry(const Yaml& index, const std::string& id, const std::string& index_name);

  /// Empty unless the model is withdrawn.
  [[nodiscard]] std::string warning() const;

  std::string key, where;
  Yaml fields;
  std::string filename;
  Download whole;
};

}  // namespace imf
