// An IMF zip as a whole: opening one, writing one, and changing its metadata.
#pragma once

#include <string>
#include <vector>

#include "archive/archive.hpp"
#include "imf/archive.hpp"
#include "serial/zip_writer.hpp"

namespace imf {

inline constexpr std::size_t kMaxReadmeBytes = 4 << 20;

/// A fault for each digest whose member is absent.
std::vector<std::string> absent_member_faults(const ZipReader& zip, const Metadata& metadata);
bool needs_digest(const ZipEntry& entry, const Metadata& metadata);
/// Reads classes.json, which the zip must have, and checks its digest.
Classes read_classes(const ZipReader& zip, const Metadata& metadata);
/// The error without the zip's name, for a caller that knows it.
std::string cause_of(const InputError& error, const fs::path& zip);

/// An archive in a file, with the operations that only the toolchain needs.
class Package : public Archive {
 public:
  explicit Package(const fs::path& path);

  /// Whether runtimes decode with decoder-kv.onnx.
  [[nodiscard]] bool runs_kv() const;
  /// Empty if it has none.
  [[nodiscard]] std::string readme() const;

  [[nodiscard]] std::string read_graph(const ZipEntry& entry, Meter& meter) const;
  void verify_graph(const ZipEntry& entry, Meter& meter) const;
  /// Verifies every graph, and reports progress under the name `stage`.
  void verify_graphs(const Progress& progress, const std::string& stage) const;

  /// Writes the zip with other metadata, and another README unless that is empty. `file` may be the
  /// one that this package is open on.
  void rewrite(AtomicFile& file, const Metadata& metadata, const std::string& readme,
               Meter& meter) const;
};

struct NewPackage {
  std::vector<NewMember> graphs;  ///< The graphs, and any other member that needs a digest.
  Metadata metadata;
  std::string readme;
  Compression compression = Compression::automatic;
  bool is_export = false;  ///< The digests then also go into the export's record.
  std::vector<NewMember> others{};
};

/// Returns the metadata as written, with the graphs' digests put in.
Metadata write_package(AtomicFile& file, NewPackage package, Meter& meter);

}  // namespace imf
