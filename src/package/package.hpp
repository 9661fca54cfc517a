// An IMF zip as a whole: opening one, writing one, and changing its metadata.
#pragma once

#include <string>
#include <vector>

#include "format/classes.hpp"
#include "format/metadata.hpp"
#include "imf/archive.hpp"
#include "support/zip_writer.hpp"

namespace imf {

inline constexpr std::size_t kMaxReadmeBytes = 4 << 20;

bool is_graph(const ZipEntry& entry);
std::uint64_t total_size(const std::vector<ZipEntry>& entries);
/// Throws, and tells a zip of the legacy format to be exported again.
Metadata read_zip_metadata(const ZipReader& zip);
/// Why `actual` is not the digest that the metadata gives this member; empty if it is.
std::string digest_fault(const Metadata& metadata, const std::string& member,
                         const std::string& actual);
/// A fault for each digest whose member is absent.
std::vector<std::string> absent_member_faults(const ZipReader& zip, const Metadata& metadata);
/// Those that runtimes need.
std::vector<std::string> missing_members(const ZipReader& zip, const Metadata& metadata);
bool needs_digest(const ZipEntry& entry, const Metadata& metadata);
/// From a zip that has classes.json, whose digest it checks.
Classes read_classes(const ZipReader& zip, const Metadata& metadata);
/// The error without the zip's name, for a caller that knows it.
std::string cause_of(const InputError& error, const fs::path& zip);

/// A zip that meets the lenient rules for loading. Digests are checked as graphs are read.
class Package {
 public:
  explicit Package(const fs::path& path);

  [[nodiscard]] const ZipReader& zip() const { return zip_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  /// Every member that is a graph, whether or not runtimes run it.
  [[nodiscard]] std::vector<ZipEntry> graphs() const;
  /// A member of its kind, under whichever name it is stored. Null if it is absent.
  [[nodiscard]] const ZipEntry* member(const std::string& name) const;
  [[nodiscard]] const ZipEntry& encoder() const {
    return *member(metadata_.kind->graphs[0].member);
  }

  /// These two are for a plane model, and throw if they are not sound.
  [[nodiscard]] Classes classes() const;
  [[nodiscard]] int passes() const;

  /// Whether runtimes decode with decoder-kv.onnx.
  [[nodiscard]] bool runs_kv() const;
  /// Empty if it has none.
  [[nodiscard]] std::string readme() const;

  [[nodiscard]] std::string read_graph(const ZipEntry& entry, Meter& meter) const;
  void verify_graph(const ZipEntry& entry, Meter& meter) const;
  /// What those two check, for a reader of its own. They throw.
  void check_size(const ZipEntry& graph) const;
  void check_digest(const ZipEntry& graph, const std::string& actual) const;

  /// Verifies every graph, as a stage of this name.
  void verify_graphs(const Progress& progress, const std::string& stage) const;

  /// Writes the zip with other metadata, and another README unless that is empty. `file` may be the
  /// one that this package is open on, whose graphs then stay where they are.
  void rewrite(AtomicFile& file, const Metadata& metadata, const std::string& readme,
               Meter& meter) const;

 private:
  void stream_graph(const ZipEntry& entry, Meter& meter, const Sink& sink) const;

  ZipReader zip_;
  Metadata metadata_;
};

struct NewPackage {
  std::vector<NewMember> graphs;  ///< And any other member that needs a digest.
  Metadata metadata;
  std::string readme;
  Compression compression = Compression::automatic;
  bool is_export = false;  ///< The digests then also go into the export's record.
  std::vector<NewMember> others{};
};

/// Writes the graphs, the README and last the metadata, with the graphs' digests put in.
/// Returns the metadata as written.
Metadata write_package(AtomicFile& file, NewPackage package, Meter& meter);

}  // namespace imf
