#include "archive/graph_record.hpp"
#include "archive/names.hpp"
#include "base/parallel.hpp"
#include "package/package.hpp"
#include "package/provenance.hpp"
#include "serial/fast_codecs.hpp"
#include "serial/yaml_io.hpp"

namespace imf {
namespace {

/// Fills in what only the member's bytes can tell, and returns its damage, if any.
std::string examine(const ZipReader& zip, const ZipEntry& entry, const Metadata& metadata,
                    ZipMember& member, Meter& meter) {
  try {
    GraphInput input(zip.open(entry), fast_codecs(), meter);
    if (is_graph(entry)) member.weights_sha256 = read_graph_record(input).weights_sha256;
    const std::string digest = input.finish();
    return needs_digest(entry, metadata) ? digest_fault(metadata, entry.name, digest) : "";
  } catch (const InputError& error) {
    return cause_of(error, zip.name());
  }
}

}  // namespace

ZipInfo info(const fs::path& path, const Progress& progress) {
  const ZipReader zip(path);
  const Metadata metadata = read_zip_metadata(zip);
  // `info` prints its own `members` list after this, so the digests go under another key.
  const Yaml yaml = to_yaml(with_digests_key(metadata, kDigestsKey));
  ZipInfo result{
      .metadata_yaml = emit_yaml(yaml), .metadata_json = yaml_to_json(yaml), .members = {}};
  std::uint64_t total = 0;
  for (const ZipEntry& entry : zip.entries()) {
    result.members.push_back({.name = entry.name,
                              .size = entry.size,
                              .compressed_size = entry.compressed_size,
                              .weights_sha256 = {},
                              .edited = was_edited(metadata, entry.name)});
    total += entry.size;
  }
  Meter meter(progress, "verifying", total);
  result.damage.resize(result.members.size());
  parallel_for(result.members.size(), 0, meter, [&](std::size_t i) {
    result.damage[i] = examine(zip, zip.entries()[i], metadata, result.members[i], meter);
  });
  std::erase(result.damage, "");
  std::ranges::copy(absent_member_faults(zip, metadata), std::back_inserter(result.damage));
  return result;
}

}  // namespace imf
