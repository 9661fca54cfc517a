// What a zip says about its model, apart from its graphs.
#pragma once

#include <string>
#include <vector>

#include "archive/classes.hpp"
#include "archive/metadata.hpp"
#include "archive/zip_members.hpp"

namespace imf {

bool is_graph(const ZipEntry& entry);
std::uint64_t total_size(const std::vector<ZipEntry>& entries);

/// Throws on failure. For a zip in the legacy format, the error says to export it again.
Metadata read_zip_metadata(const ZipMembers& zip);
/// Why `actual` is not the digest that the metadata gives this member; empty if it is.
std::string digest_fault(const Metadata& metadata, const std::string& member,
                         const std::string& actual);
/// Lists the members that runtimes need and the zip lacks.
std::vector<std::string> missing_members(const ZipMembers& zip, const Metadata& metadata);
/// Parses the bytes of classes.json, and checks their digest. `zip` is for errors.
Classes checked_classes(const std::string& zip, const Metadata& metadata, std::string_view json);
/// Throws for a graph that ONNX cannot hold.
void check_graph_size(const std::string& zip, const ZipEntry& graph);

/// The manifest of a zip that meets the lenient rules for loading.
class Manifest {
 public:
  explicit Manifest(const ZipMembers& zip);

  /// The zip's name, for errors.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  /// The SHA-256 of metadata.yaml, which holds the digests of everything else that affects answers.
  [[nodiscard]] const std::string& digest() const { return digest_; }
  /// These two are for a plane model, and throw if the zip's values are invalid.
  [[nodiscard]] Classes classes() const { return checked_classes(name_, metadata_, classes_json_); }
  [[nodiscard]] int passes() const;
  /// Throws unless `actual` is the digest that the metadata gives this member.
  void check_digest(const std::string& member, const std::string& actual) const;

 private:
  std::string name_;
  Metadata metadata_;
  std::string digest_, classes_json_;
};

}  // namespace imf
