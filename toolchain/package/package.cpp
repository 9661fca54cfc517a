#include "package/package.hpp"

#include <algorithm>
#include <deque>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "serial/fast_codecs.hpp"
#include "serial/yaml_io.hpp"
#include "system/digest.hpp"
#include "system/transcoder.hpp"
#include "t5/precision.hpp"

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

/// Orders the members so that a reader of a stream gets the metadata first, and can stop before the
/// KV graph, which the native engine does not run.
void write_in_stream_order(AtomicFile& file, std::vector<NewMember> members, Meter& meter) {
  std::ranges::stable_sort(members, {}, [](const NewMember& member) {
    return member.name == kMetadataMember ? 0 : member.name == kKvDecoderMember ? 2 : 1;
  });
  write_zip(file, std::move(members), meter);
}

}  // namespace

Compression parse_compression(std::string_view name) {
  using enum Compression;
  return choose<Compression>("compression", name,
                             {{"auto", automatic}, {"store", store}, {"deflate", deflate}});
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

bool needs_digest(const ZipEntry& entry, const Metadata& metadata) {
  return is_graph(entry) || std::ranges::count(metadata.kind->data_members, entry.name) > 0;
}

Classes read_classes(const ZipReader& zip, const Metadata& metadata) {
  return checked_classes(zip.name(), metadata,
                         zip.read(*zip.find(kClassesMember), kMaxClassesBytes));
}

std::string cause_of(const InputError& error, const fs::path& zip) {
  const std::string message = error.what();
  const std::string prefix = zip.string() + ": ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

Package::Package(const fs::path& path)
    : Archive(std::make_unique<const ZipReader>(path), fast_codecs()) {}

bool Package::runs_kv() const {
  return zip().find(kKvDecoderMember) != nullptr && metadata().decoder == Decoder::kv;
}

std::string Package::readme() const {
  const ZipEntry* entry = zip().find(kReadmeMember);
  if (entry == nullptr) return {};
  return text_of_file(zip().read(*entry, kMaxReadmeBytes), zip().name() + ": " + kReadmeMember);
}

std::string Package::read_graph(const ZipEntry& entry, Meter& meter) const {
  std::string bytes;
  walk_graph(entry, meter, [&](GraphInput& input) {
    // Appending touches only as much memory as the member truly has, whatever its header claims.
    bytes.reserve(entry.size);
    for (std::string piece; input.model().size() > 0; bytes += piece) {
      piece.resize(std::min<std::uint64_t>(input.model().size(), 1 << 16));
      input.model().read(piece);
    }
  });
  return bytes;
}

void Package::verify_graph(const ZipEntry& entry, Meter& meter) const {
  walk_graph(entry, meter, [](GraphInput&) {});
}

void Package::verify_graphs(const Progress& progress, const std::string& stage) const {
  Meter meter(progress, stage, total_size(graphs()));
  for (const ZipEntry& graph : graphs()) verify_graph(graph, meter);
}

void Package::rewrite(AtomicFile& file, const Metadata& metadata, const std::string& readme,
                      Meter& meter) const {
  std::vector<NewMember> members{member_of_text(kMetadataMember, metadata_text(file, metadata))};
  if (!readme.empty()) members.push_back(readme_member(file, readme));
  for (const ZipEntry& entry : zip().entries()) {
    if (entry.name != kMetadataMember && (entry.name != kReadmeMember || readme.empty()))
      members.push_back(copied_member(zip(), entry));
  }
  AtomicFile copy(file.destination());
  write_in_stream_order(copy, std::move(members), meter);
  file = std::move(copy);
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
  graphs.insert(graphs.begin(), readme_member(file, package.readme));
  graphs.push_back(member_of_text(kMetadataMember, emit(false)));
  write_in_stream_order(file, std::move(graphs), meter);
  overwrite_first_member(file, emit(true));
  return metadata;
}

}  // namespace imf
