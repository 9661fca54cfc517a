#include "package/package.hpp"

#include <algorithm>
#include <deque>

#include "format/metadata_rules.hpp"
#include "format/names.hpp"
#include "format/precision.hpp"
#include "package/provenance.hpp"
#include "support/digest.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/transcoder.hpp"

namespace imf {
namespace {

std::string metadata_text(const AtomicFile& file, const Metadata& metadata) {
  return emit_yaml_file(to_yaml(metadata),
                        fmt::format("{}: {}", file.destination().string(), kMetadataMember));
}

NewMember readme_member(const AtomicFile& file, const std::string& readme) {
  if (readme.size() > kMaxReadmeBytes) {
    refuse(file.destination(), "its README would take {} bytes, over the limit of {}; shorten it",
           readme.size(), kMaxReadmeBytes);
  }
  return member_of_text(kReadmeMember, readme);
}

}  // namespace

Compression parse_compression(std::string_view name) {
  using enum Compression;
  return choose<Compression>("compression", name,
                             {{"auto", automatic}, {"store", store}, {"deflate", deflate}});
}

bool is_graph(const ZipEntry& entry) { return entry.name.ends_with(".onnx"); }

std::uint64_t total_size(const std::vector<ZipEntry>& entries) {
  std::uint64_t total = 0;
  for (const ZipEntry& entry : entries) total += entry.size;
  return total;
}

Metadata read_zip_metadata(const ZipReader& zip) {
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

std::vector<std::string> absent_member_faults(const ZipReader& zip, const Metadata& metadata) {
  std::vector<std::string> faults;
  for (const auto& [member, digest, is_quoted] : metadata.sha256.entries) {
    if (zip.find(member) != nullptr) continue;
    faults.push_back(fmt::format(
        "metadata.yaml has a sha256 for {}, which is absent; run imf pack again", excerpt(member)));
  }
  return faults;
}

std::vector<std::string> missing_members(const ZipReader& zip, const Metadata& metadata) {
  std::vector<std::string> missing;
  for (const char* member : metadata.kind->members()) {
    const GraphContract* graph = metadata.kind->graph(member);
    const std::string name = metadata.stored_name(member);
    if ((graph == nullptr || graph->is_required) && zip.find(name) == nullptr)
      missing.push_back(name);
  }
  return missing;
}

bool needs_digest(const ZipEntry& entry, const Metadata& metadata) {
  return is_graph(entry) || std::ranges::count(metadata.kind->data_members, entry.name) > 0;
}

Classes read_classes(const ZipReader& zip, const Metadata& metadata) {
  const std::string json = zip.read(*zip.find(kClassesMember), kMaxClassesBytes);
  if (const std::string fault = digest_fault(metadata, kClassesMember, sha256(json));
      !fault.empty())
    refuse(zip.name(), "{}", fault);
  return parse_classes(json, zip.name() + ": " + kClassesMember);
}

std::string cause_of(const InputError& error, const fs::path& zip) {
  const std::string message = error.what();
  const std::string prefix = zip.string() + ": ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

Package::Package(const fs::path& path) : zip_(path), metadata_(read_zip_metadata(zip_)) {
  const ModelKind& kind = *metadata_.kind;
  for (const auto& [key, need, wanted] : kind.keys) {
    const std::string& value = metadata_.as_read[key].scalar;
    if (need != KeyNeed::fixed || value == wanted) continue;
    refuse(path, "its {} is '{}', but imf runs only '{}'; {}", key, excerpt(value), wanted,
           lacks_kind(metadata_) ? kKindHint : "re-export the model");
  }
  if (const std::vector<std::string> missing = missing_members(zip_, metadata_); !missing.empty())
    refuse(path, "has no {}; re-export the model", excerpt(missing[0]));
}

const ZipEntry* Package::member(const std::string& name) const {
  return zip_.find(metadata_.stored_name(name));
}

Classes Package::classes() const { return read_classes(zip_, metadata_); }

int Package::passes() const {
  if (const std::optional<int> count = metadata_.pass_count()) return *count;
  refuse(zip_.name(), "its {} is '{}'; pack it again, with a whole number from 1 to {}", kPassesKey,
         excerpt(metadata_.passes.text), kMostPasses);
}

std::vector<ZipEntry> Package::graphs() const {
  std::vector<ZipEntry> graphs;
  std::ranges::copy_if(zip_.entries(), std::back_inserter(graphs), is_graph);
  return graphs;
}

bool Package::runs_kv() const {
  return zip_.find(kKvDecoderMember) != nullptr && metadata_.decoder == Decoder::kv;
}

std::string Package::readme() const {
  const ZipEntry* entry = zip_.find(kReadmeMember);
  if (entry == nullptr) return {};
  return text_of_file(zip_.read(*entry, kMaxReadmeBytes), zip_.name() + ": " + kReadmeMember);
}

void Package::check_size(const ZipEntry& graph) const {
  if (graph.size <= kMaxGraphBytes) return;
  refuse(zip_.name(), "{} passes ONNX's limit of 2 GiB; export a smaller precision",
         excerpt(graph.name));
}

void Package::check_digest(const ZipEntry& graph, const std::string& actual) const {
  if (const std::string fault = digest_fault(metadata_, graph.name, actual); !fault.empty())
    refuse(zip_.name(), "{}", fault);
}

void Package::stream_graph(const ZipEntry& entry, Meter& meter, const Sink& sink) const {
  check_size(entry);
  Digest digest;
  zip_.stream(
      entry,
      [&](std::string_view piece) {
        digest.update(piece);
        sink(piece);
        meter.advance(piece.size());
      },
      ZipReader::Form::inflated_quickly);
  check_digest(entry, digest.hex());
}

std::string Package::read_graph(const ZipEntry& entry, Meter& meter) const {
  std::string bytes;
  stream_graph(entry, meter, [&](std::string_view piece) {
    bytes.reserve(entry.size);
    bytes += piece;
  });
  return bytes;
}

void Package::verify_graph(const ZipEntry& entry, Meter& meter) const {
  stream_graph(entry, meter, [](std::string_view) {});
}

void Package::verify_graphs(const Progress& progress, const std::string& stage) const {
  Meter meter(progress, stage, total_size(graphs()));
  for (const ZipEntry& graph : graphs()) verify_graph(graph, meter);
}

void Package::rewrite(AtomicFile& file, const Metadata& metadata, const std::string& readme,
                      Meter& meter) const {
  std::vector<NewMember> members;
  if (!readme.empty()) members.push_back(readme_member(file, readme));
  members.push_back(member_of_text(kMetadataMember, metadata_text(file, metadata)));
  replace_members(file, zip_, std::move(members), meter);
}

Metadata write_package(AtomicFile& file, NewPackage package, Meter& meter) {
  Metadata metadata = with_digests_key(package.metadata, package.metadata.kind->digests_key);
  std::vector<NewMember> graphs = std::move(package.graphs);
  const bool is_quantized = metadata.precision && traits_of(*metadata.precision).is_quantized;
  std::vector<std::string> names;
  std::deque<Digest> digests;
  for (NewMember& graph : graphs) {
    names.push_back(graph.name);
    graph.deflate = package.compression == Compression::automatic
                        ? is_quantized
                        : package.compression == Compression::deflate;
    graph.next = [next = std::move(graph.next), &digest = digests.emplace_back()] {
      const std::string_view piece = next();
      digest.update(piece);
      return piece;
    };
  }
  // New digests are quoted, so the metadata's size is known before their values are.
  const auto emit = [&](bool is_final) {
    metadata.sha256 = {};
    for (std::size_t i = 0; i < names.size(); ++i) {
      metadata.sha256.entries.push_back(
          {names[i], is_final ? digests[i].hex() : std::string(kSha256Digits, '0')});
    }
    if (package.is_export) metadata.export_record().sha256 = metadata.sha256;
    metadata = parse_metadata(to_yaml(metadata));
    return metadata_text(file, metadata);
  };
  std::ranges::move(package.others, std::back_inserter(graphs));
  graphs.push_back(readme_member(file, package.readme));
  graphs.push_back(member_of_text(kMetadataMember, emit(false).size(), [&] { return emit(true); }));
  write_zip(file, std::move(graphs), meter);
  return metadata;
}

}  // namespace imf
