// Writing a folder's models.yaml.
#pragma once

#include <string>
#include <string_view>

#include "archive/yaml.hpp"
#include "catalog/release_folder.hpp"
#include "imf/registry.hpp"
#include "serial/yaml_comments.hpp"

namespace imf {

inline constexpr const char* kIndexName = "models.yaml";

/// An index, with the comments of the file that it was read from.
struct IndexFile {
  /// An index with no models.
  IndexFile();
  /// A file that does not exist gives an index with no models. `name` is for errors.
  IndexFile(const fs::path& path, const std::string& name);

  Yaml& models() { return *yaml.find("models"); }
  [[nodiscard]] std::string text(const std::string& name) const;

  Yaml yaml;
  std::vector<YamlComment> comments;
};

/// The text of the .sha256 file that lies beside a file, as sha256sum writes it.
std::string digest_file_text(std::string_view sha256, std::string_view name);

IndexResult write_index(const IndexOptions& options, const PartSizes& sizes);

}  // namespace imf
