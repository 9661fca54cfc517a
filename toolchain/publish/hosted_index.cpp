#include "publish/hosted_index.hpp"

#include <algorithm>
#include <functional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "catalog/index_entries.hpp"
#include "catalog/renames.hpp"
#include "publish/index_edits.hpp"
#include "system/scratch.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

/// The versions that are published, from the newest down.
std::vector<std::uint64_t> index_versions(Host& host) {
  std::vector<std::uint64_t> versions;
  for (const std::string& name : host.index_releases()) {
    if (!name.starts_with(kIndexReleasePrefix)) continue;
    const std::string number = name.substr(kIndexReleasePrefix.size());
    if (is_digits(number) && number.size() < 10) versions.push_back(std::stoull(number));
  }
  std::ranges::sort(versions, std::greater());
  return versions;
}

std::string index_release(std::uint64_t version) {
  return fmt::format("{}{}", kIndexReleasePrefix, version);
}

/// Fills `index`. The result has no release if the host has no index.
HostedIndex read_newest(Host& host, const std::vector<std::uint64_t>& versions, IndexFile& index) {
  for (const std::uint64_t version : versions) {
    const HostedRelease release = host.look(index_release(version));
    // The second name is the one that Interscript publishes under.
    for (const std::string name : {kIndexName, "models-index.yaml"}) {
      if (!release.files.contains(name) || release.files.at(name).is_broken) continue;
      const ScratchFolder scratch;
      host.download(release.name, name, scratch.path());
      const std::string text = read_file(scratch.path() / name, kMaxYamlBytes);
      index = IndexFile(scratch.path() / name, host.url(release.name, name));
      return {.release = release.name, .file = name, .text = text};
    }
  }
  return {.release = {}, .file = kIndexName, .text = {}};
}

/// Gating a zip again changes its records, and so its digest, but leaves the model as it was.
bool differs_only_in_records(const Yaml& entry, const ReleaseZip& zip) {
  const Yaml& graphs = entry["parity"][kMeasuredKey];
  const auto is_in_entry = [&](const Digests::Entry& graph) {
    return graphs[graph.member].scalar == graph.sha256;
  };
  return entry["sha256"].scalar != zip.whole.sha256 && !zip.metadata.sha256.entries.empty() &&
         graphs.items.size() == zip.metadata.sha256.entries.size() &&
         std::ranges::all_of(zip.metadata.sha256.entries, is_in_entry);
}

/// Returns whether the zip is still to be compared with the host's files.
bool fit_to_published(const Yaml& models, ReleaseZip& zip, const std::string& index_url,
                      std::vector<std::string>& warnings) {
  const std::string& id = zip.metadata.id;
  if (models[id].has(kAliasKey)) {
    refuse(zip.whole.path,
           "has the id {}, which {} has renamed; move it out of the folder. Nothing was uploaded",
           id, index_url);
  }
  for (const Precision precision : kPrecisions) {
    if (has_other_weights(models[index_key(id, precision)], zip)) {
      refuse(zip.whole.path,
             "has other weights than the {} that {} lists; move it out of the folder, and export "
             "the model with a new version in its id. Nothing was uploaded",
             id, index_url);
    }
    if (precision < zip.precision && models[id]["precision"].scalar == to_string(precision))
      std::erase(zip.keys, id);
  }
  if (!differs_only_in_records(models[index_key(id, zip.precision)], zip)) return true;
  warnings.push_back(fmt::format(
      "{} is published already with the same graphs, and keeps its metadata; to publish the "
      "folder's, give the model a new version in its id",
      zip.whole.path.filename().string()));
  return false;
}

}  // namespace

HostedIndex next_index(Host& host, const IndexFile& own, std::vector<ReleaseZip>& zips,
                       std::vector<std::string>& warnings) {
  const std::vector<std::uint64_t> versions = index_versions(host);
  IndexFile index;
  HostedIndex newest = read_newest(host, versions, index);
  std::vector<ReleaseZip> unsettled;
  for (ReleaseZip& zip : zips) {
    if (fit_to_published(index.models(), zip, host.url(newest.release, newest.file), warnings))
      unsettled.push_back(zip);
  }
  zips = std::move(unsettled);

  const UrlTemplate urls(host.url(host.layout().is_by_key ? "{key}" : "{id}", "{file}"));
  apply_edits(index, own, put_entries(index.models(), zips, urls, warnings), warnings);
  write_out_renames(index.yaml, warnings);
  if (index.models().items.empty())
    refuse(kIndexName, "would list no model; put the zips in its folder. Nothing was uploaded");
  const std::string text = index.text(newest.file);
  if (text == newest.text) return newest;
  return {.release = index_release(versions.empty() ? 1 : versions[0] + 1),
          .file = newest.file,
          .text = text};
}

}  // namespace imf
