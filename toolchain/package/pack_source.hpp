// What `pack` takes from a folder or a zip.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "archive/metadata.hpp"
#include "serial/zip_writer.hpp"

namespace imf {

/// The source must outlive the writing of its members.
class PackSource {
 public:
  PackSource(const fs::path& path, const ModelKind& kind);

  std::vector<NewMember> graphs;  ///< The graphs, followed by the kind's data members.
  std::vector<NewMember> others;  ///< A zip's further members, or a folder's licence files.
  std::string readme;
  Metadata metadata;            ///< A zip's own, if it can be read.
  std::vector<fs::path> files;  ///< The files that are taken from a folder.

 private:
  void read_zip(const ZipReader& zip);
  void read_folder(const fs::path& folder);
  void name_graphs(const fs::path& path);
  [[nodiscard]] bool is_data(const std::string& name) const;

  const ModelKind& kind_;
  std::vector<NewMember> data_;
  std::optional<ZipReader> zip_;
};

}  // namespace imf
