#include "publish/hosted_index.hpp"

#include <algorithm>
#include <functional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "catalog/index_entries.hpp"
#include "catalog/renames.hpp"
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

void lay_over(Yaml& below, const Yaml& above,
              const std::function<bool(const std::string&)>& skips) {
  for (std::size_t i = 0; i < above.keys.size(); ++i) {
    if (!skips(above.keys[i].scalar)) below.set(above.keys[i].scalar, above.items[i]);
  }
}

/// What imf derived for the folder's index describes some other place, so only the user's fields of
/// those entries count. `put_entries` derives the rest again.
void merge_entries(Yaml& models, const Yaml& own, const std::vector<ReleaseZip>& zips,
                   const UrlTemplate& urls, std::vector<std::string>& warnings) {
  for (std::size_t i = 0; i < own.keys.size(); ++i) {
    const std::string& key = own.keys[i].scalar;
    const Yaml& entry = own.items[i];
    const bool has_zip = std::ranges::any_of(
        zips, [&](const ReleaseZip& zip) { return std::ranges::count(zip.keys, key) > 0; });
    if (is_own_entry(entry) && entry.has(kAliasKey) && !has_zip && !models.has(key)) continue;
    const bool is_local = url_of(entry).starts_with("file://");
    if (models[key].is_map()) {
      const bool is_derived = is_own_entry(entry) || is_local;
      lay_over(*models.find(key), entry,
               [&](const std::string& field) { return is_derived && is_derived_field(field); });
    } else if (has_zip || !(is_local || (is_own_entry(entry) && urls.covers(url_of(entry))))) {
      models.set(key, entry);
    } else {
      warnings.push_back(fmt::format(
          "the entry {} is left out of the published index, since its zip is not in the folder",
          excerpt(key)));
    }
  }
}

void merge(IndexFile& index, const IndexFile& own, const std::vector<ReleaseZip>& zips,
           const UrlTemplate& urls, std::vector<std::string>& warnings) {
  const bool both_rename = index.yaml["renames"].is_map() && own.yaml["renames"].is_map();
  lay_over(index.yaml, own.yaml, [&](const std::string& key) {
    return key == "models" || (key == "renames" && (both_rename || own.yaml[key].is_null()));
  });
  if (both_rename) {
    lay_over(*index.yaml.find("renames"), own.yaml["renames"],
             [](const std::string&) { return false; });
  }
  merge_entries(index.models(), own.yaml["models"], zips, urls, warnings);
  if (!own.comments.empty()) index.comments = own.comments;
}

void respect_published(const Yaml& models, ReleaseZip& zip, const std::string& index_url) {
  const std::string& id = zip.metadata.id;
  for (const Precision precision : kPrecisions) {
    const Yaml& entry = models[index_key(id, precision)];
    if (!entry.has(kAliasKey) && has_other_weights(entry, zip)) {
      refuse(zip.whole.path,
             "has other weights than the {} that {} lists; export it with a new version in its "
             "id. Nothing was uploaded",
             id, index_url);
    }
  }
  for (const Precision precision : kPrecisions) {
    if (precision < zip.precision && models[id]["precision"].scalar == to_string(precision) &&
        !models[id].has(kAliasKey))
      std::erase(zip.keys, id);
  }
}

}  // namespace

HostedIndex next_index(Host& host, const IndexFile& own, std::vector<ReleaseZip>& zips,
                       std::vector<std::string>& warnings) {
  const std::vector<std::uint64_t> versions = index_versions(host);
  IndexFile index;
  HostedIndex newest = read_newest(host, versions, index);
  for (ReleaseZip& zip : zips)
    respect_published(index.models(), zip, host.url(newest.release, newest.file));

  const UrlTemplate urls(host.url(host.layout().is_by_key ? "{key}" : "{id}", "{file}"));
  merge(index, own, zips, urls, warnings);
  write_out_renames(index.yaml, put_entries(index.models(), zips, urls, warnings), warnings);
  const std::string text = index.text(newest.file);
  if (text == newest.text) return newest;
  return {.release = index_release(versions.empty() ? 1 : versions[0] + 1),
          .file = newest.file,
          .text = text};
}

}  // namespace imf
