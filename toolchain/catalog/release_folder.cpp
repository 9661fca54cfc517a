#include "catalog/release_folder.hpp"

#include <algorithm>
#include <map>

#include "archive/graph_record.hpp"
#include "archive/names.hpp"
#include "base/errors.hpp"
#include "engine/native_engine.hpp"
#include "package/package.hpp"
#include "package/vector_file.hpp"
#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

std::vector<fs::path> find_zips(const fs::path& folder) {
  std::vector<fs::path> zips;
  for (const fs::path& path : list_folder(folder)) {
    if (path.filename().native().starts_with('.')) continue;
    if (path.extension() == ".zip") zips.push_back(path);
    // Linked folders are not followed, since they could lead in a circle.
    if (std::error_code ignored; fs::is_directory(fs::symlink_status(path, ignored))) {
      std::ranges::move(find_zips(path), std::back_inserter(zips));
    }
  }
  return zips;
}

/// Where the KV graph starts, if the native engine needs nothing from there on.
std::optional<std::uint64_t> native_prefix_length(const Package& package) {
  const std::vector<ZipEntry>& entries = package.zip().entries();
  const auto [first, last] = std::ranges::minmax(entries, {}, &ZipEntry::header_offset);
  const bool has_one = first.name == kMetadataMember && last.name == kKvDecoderMember &&
                       !package.metadata().kind->has_classes() && native_obstacle(package).empty();
  return has_one ? std::optional(last.header_offset) : std::nullopt;
}

ReleaseZip measure_zip(const InputFile& file, const PartSizes& sizes, const Progress& progress) {
  const auto range = [&](const fs::path& path, std::uint64_t offset, std::uint64_t size) {
    Meter meter(progress, "hashing " + path.filename().string(), size);
    return ServedFile{path, offset, size, sha256_of_file(file, meter, offset, size)};
  };
  const Package package(file.path());
  ReleaseZip zip{.metadata = package.metadata(),
                 .precision = package.metadata().precision.value(),
                 .weights_sha256 = read_encoder_record(package, progress).weights_sha256,
                 .whole = range(file.path(), 0, file.size())};
  if (const std::optional<std::uint64_t> length = native_prefix_length(package))
    zip.native_prefix = range(file.path(), 0, *length);
  for (std::uint64_t offset = 0; file.size() > sizes.largest_whole && offset < file.size();
       offset += sizes.part) {
    zip.parts.push_back(range(fmt::format("{}.part-{:02}", file.path().string(), zip.parts.size()),
                              offset, std::min(sizes.part, file.size() - offset)));
  }
  if (file.was_replaced())
    throw IoError(file.path().string(), "changed while it was being indexed; run again");
  return zip;
}

void require_agreement(const ReleaseZip& zip, const ReleaseZip& other) {
  if (zip.precision == other.precision) {
    refuse(zip.whole.path, "has the same id and precision as {}; give each model its own id",
           other.whole.path.string());
  }
  if (!zip.weights_sha256.empty() && !other.weights_sha256.empty() &&
      zip.weights_sha256 != other.weights_sha256) {
    refuse(zip.whole.path,
           "has other weights than {}, under the same id; remove the older zip, or export it again",
           other.whole.path.string());
  }
}

}  // namespace

std::string ReleaseFolder::fault_lines() const {
  std::string lines;
  for (const auto& [path, reason] : faults)
    lines += fmt::format("\n  {}: {}", path.string(), reason);
  return lines;
}

ReleaseFolder read_release_folder(const fs::path& folder, const PartSizes& sizes,
                                  const Progress& progress) {
  ReleaseFolder release;
  std::map<std::string, std::map<Precision, ReleaseZip>> by_id;
  for (const fs::path& path : find_zips(folder)) {
    if (!is_file(path)) {
      release.faults.emplace_back(path, "it is not a file");
      continue;
    }
    const InputFile file(path);
    if (const Validation validation = validate(path, true, progress); !validation.ok()) {
      release.faults.emplace_back(path, validation.errors[0]);
      continue;
    }
    const ReleaseZip zip = measure_zip(file, sizes, progress);
    for (const auto& [precision, other] : by_id[zip.metadata.id]) require_agreement(zip, other);
    by_id[zip.metadata.id].emplace(zip.precision, zip);
  }
  for (auto& [id, zips] : by_id) {
    zips.begin()->second.keys.push_back(id);
    for (auto& [precision, zip] : zips) {
      if (precision != Precision::fp32) zip.keys.push_back(index_key(id, precision));
      release.zips.push_back(zip);
    }
  }
  return release;
}

void write_parts(const ReleaseZip& zip, const Progress& progress) {
  for (const ServedFile& part : zip.parts) {
    Meter meter(progress, "writing " + part.path.filename().string(), part.size);
    if (is_file(part.path) && sha256_of_file(part.path, meter) == part.sha256) continue;
    AtomicFile file(part.path);
    Digest digest;
    InputFile(zip.whole.path)
        .stream(
            [&](std::string_view piece) {
              file.write(piece);
              digest.update(piece);
              meter.set(file.size(), part.size);
            },
            part.offset, part.size);
    if (digest.hex() != part.sha256)
      throw IoError(zip.whole.path.string(), "changed while it was being split; run again");
    file.commit();
  }
}

std::optional<fs::path> find_vectors(const ReleaseZip& zip, const std::string& key) {
  fs::path path = zip.whole.path.parent_path() / vectors_name(key);
  if (!is_file(path)) return std::nullopt;
  if (!read_vector_file(path).other_graph(zip.metadata).empty()) {
    refuse(path, "was made with other graphs{} than {}; write it again with imf conformance",
           zip.metadata.pass_count() ? " or passes" : "", zip.whole.path.filename().string());
  }
  return path;
}

}  // namespace imf
