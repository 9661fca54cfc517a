#include "archive/manifest.hpp"

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/sha256.hpp"

namespace imf {

bool is_graph(const ZipEntry& entry) { return entry.name.ends_with(".onnx"); }

std::uint64_t total_size(const std::vector<ZipEntry>& entries) {
  std::uint64_t total = 0;
  for (const ZipEntry& entry : entries) total += entry.size;
  return total;
}

Metadata read_zip_metadata(const ZipMembers& zip) {
  const ZipEntry* entry = zip.find(kMetadataMember);
  Yaml yaml;
  if (entry != nullptr) {
    yaml = parse_yaml(zip.read(*entry, kMaxYamlBytes), zip.name() + ": " + kMetadataMember);
  }
  Metadata metadata = parse_metadata(yaml);
  if (zip.find("vocabs.yaml") != nullptr && metadata.format != kFormatName) {
    refuse(
        zip.name(),
        "has vocabs.yaml, so it is in the legacy format; re-export its checkpoint with imf export");
  }
  if (entry == nullptr) {
    refuse(zip.name(),
           "has no metadata.yaml at its top level; make it with imf export or imf pack");
  }
  if (!yaml.is_map()) refuse(zip.name(), "metadata.yaml is not a YAML map; pack it again");
  return metadata;
}

std::string digest_fault(const Metadata& metadata, const std::string& member,
                         const std::string& actual) {
  const std::optional<std::string> recorded = metadata.sha256[member];
  if (!recorded) {
    return fmt::format("{} has no sha256 in metadata.yaml; run imf pack to compute it",
                       excerpt(member));
  }
  if (*recorded == actual) return {};
  return fmt::format(
      "{} has sha256 {}, but metadata.yaml says {}; download or export the zip again",
      excerpt(member), actual, excerpt(*recorded));
}

std::vector<std::string> missing_members(const ZipMembers& zip, const Metadata& metadata) {
  std::vector<std::string> missing;
  for (const char* member : metadata.kind->members()) {
    const GraphContract* graph = metadata.kind->graph(member);
    const std::string name = metadata.stored_name(member);
    if ((graph == nullptr || graph->is_required) && zip.find(name) == nullptr)
      missing.push_back(name);
  }
  return missing;
}

Classes checked_classes(const std::string& zip, const Metadata& metadata, std::string_view json) {
  if (const std::string fault = digest_fault(metadata, kClassesMember, sha256(json));
      !fault.empty())
    refuse(zip, "{}", fault);
  return parse_classes(json, zip + ": " + kClassesMember);
}

void check_graph_size(const std::string& zip, const ZipEntry& graph) {
  if (graph.size <= kMaxGraphBytes) return;
  refuse(zip, "{} passes ONNX's limit of 2 GiB; export a smaller precision", excerpt(graph.name));
}

Manifest::Manifest(const ZipMembers& zip)
    : name_(zip.name()),
      metadata_(read_zip_metadata(zip)),
      digest_(sha256(zip.read(*zip.find(kMetadataMember), kMaxYamlBytes))) {
  for (const auto& [key, need, wanted] : metadata_.kind->keys) {
    const std::string& value = metadata_.as_read[key].scalar;
    if (need != KeyNeed::fixed || value == wanted) continue;
    refuse(name_, "its {} is '{}', but imf runs only '{}'; {}", key, excerpt(value), wanted,
           lacks_kind(metadata_) ? kKindHint : "re-export the model");
  }
  if (const std::vector<std::string> missing = missing_members(zip, metadata_); !missing.empty())
    refuse(name_, "has no {}; re-export the model", excerpt(missing[0]));
  if (metadata_.kind->has_classes())
    classes_json_ = zip.read(*zip.find(kClassesMember), kMaxClassesBytes);
}

int Manifest::passes() const {
  if (const std::optional<int> count = metadata_.pass_count()) return *count;
  refuse(name_, "its {} is '{}'; pack it again, with a whole number from 1 to {}", kPassesKey,
         excerpt(metadata_.passes.text), kMostPasses);
}

void Manifest::check_digest(const std::string& member, const std::string& actual) const {
  if (const std::string fault = digest_fault(metadata_, member, actual); !fault.empty())
    refuse(name_, "{}", fault);
}

}  // namespace imf
