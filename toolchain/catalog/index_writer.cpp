#include "catalog/index_writer.hpp"

#include <algorithm>

#include "archive/model_index.hpp"
#include "base/errors.hpp"
#include "catalog/index_entries.hpp"
#include "catalog/renames.hpp"
#include "serial/yaml_io.hpp"
#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/file_lock.hpp"
#include "system/paths.hpp"
#include "system/transcoder.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

UrlTemplate urls_of(const IndexOptions& options) {
  if (options.url.empty() == options.base_url.empty()) {
    throw UsageError(
        "say where the zips will be served, with either `base_url` for the whole folder or `url` "
        "for each file");
  }
  return options.url.empty() ? UrlTemplate(options.base_url, options.folder)
                             : UrlTemplate(options.url);
}

/// One id leads to one set of weights, even if some of its precisions are served from elsewhere.
void drop_superseded(Yaml& models, const ReleaseZip& zip, const UrlTemplate& urls,
                     std::vector<std::string>& warnings) {
  const std::string& id = zip.metadata.id;
  for (const Precision precision : std::span(kPrecisions).subspan(1)) {
    const std::string key = index_key(id, precision);
    const Yaml& entry = models[key];
    if (!is_own_entry(entry) || urls.covers(url_of(entry))) continue;
    if (has_other_weights(entry, zip)) {
      warnings.push_back(
          fmt::format("the entry {} is dropped: it has other weights than {}", key, id));
      models.erase(key);
    } else if (entry[kWeightsEntry].is_null() && !zip.weights_sha256.empty()) {
      warnings.push_back(fmt::format(
          "the entry {} does not name its weights; remove it unless they are those of {}", key,
          id));
    }
  }
}

/// An id whose zip is gone needs no warning if a rename takes its place.
void drop_unbacked_and_rename(IndexFile& index, const UrlTemplate& urls, IndexResult& result) {
  std::vector<std::string> dropped;
  for (const Yaml& key : index.models().keys) {
    const Yaml& entry = index.models()[key.scalar];
    if (is_own_entry(entry) && !entry.has(kAliasKey) && urls.covers(url_of(entry)) &&
        std::ranges::count(result.keys, key.scalar) == 0)
      dropped.push_back(key.scalar);
  }
  for (const std::string& key : dropped) index.models().erase(key);
  write_out_renames(index.yaml, result.warnings);
  for (const std::string& key : dropped) {
    if (index.models().has(key)) continue;
    result.warnings.push_back(
        fmt::format("the entry {} is dropped: no valid zip backs it", excerpt(key)));
  }
}

void warn_of_stale_vectors(const ReleaseZip& zip, std::vector<std::string>& warnings) {
  for (const std::string& key : zip.keys) {
    try {
      find_vectors(zip, key);
    } catch (const InputError& error) {
      warnings.emplace_back(error.what());
    }
  }
}

}  // namespace

IndexFile::IndexFile() : yaml(Yaml::map()) {
  yaml.set("version", Yaml::integer(1));
  yaml.set("models", Yaml::map());
}

IndexFile::IndexFile(const fs::path& path, const std::string& name) : IndexFile() {
  if (!is_file(path)) return;
  const std::string text = text_of_file(read_file(path, kMaxYamlBytes), name);
  yaml = parse_yaml_map(text, name);
  require_index(yaml, name);
  if (!yaml["models"].is_map()) yaml.set("models", Yaml::map());
  comments = comments_of(text, name);
}

std::string IndexFile::text(const std::string& name) const {
  return with_comments(emit_yaml_file(yaml, name), comments, name);
}

std::string digest_file_text(std::string_view sha256, std::string_view name) {
  return fmt::format("{}  {}\n", sha256, name);
}

IndexResult write_index(const IndexOptions& options, const PartSizes& sizes) {
  const UrlTemplate urls = urls_of(options);
  if (!is_folder(options.folder))
    refuse(options.folder, "no such folder; name the one with the zips");
  Meter waiting(options.progress, "waiting for another index", 0);
  const FileLock lock(options.folder / ".imf-index.lock", waiting.ticker());
  const fs::path path = options.folder / kIndexName;
  IndexFile index(path, path);

  const ReleaseFolder release = read_release_folder(options.folder, sizes, options.progress);
  if (release.zips.empty() && !is_file(path)) {
    refuse(options.folder, "holds no zip that passes strict validation; gate them first{}",
           release.fault_lines());
  }
  IndexResult result{.path = path, .keys = {}, .warnings = {}};
  for (const auto& [zip, reason] : release.faults)
    result.warnings.push_back(fmt::format("{} is left out: {}", zip.string(), reason));
  result.keys = put_entries(index.models(), release.zips, urls, result.warnings);
  for (const ReleaseZip& zip : release.zips) {
    write_parts(zip, options.progress);
    warn_of_stale_vectors(zip, result.warnings);
    if (zip.keys[0] == zip.metadata.id) drop_superseded(index.models(), zip, urls, result.warnings);
  }
  drop_unbacked_and_rename(index, urls, result);

  const std::string text = index.text(path);
  // The Python runtime refuses an index over HTTP that has no digest beside it.
  AtomicFile sidecar(path.string() + ".sha256");
  sidecar.write(digest_file_text(sha256(text), kIndexName));
  sidecar.sync();
  write_file(path, text);
  sidecar.commit();
  return result;
}

IndexResult write_index(const IndexOptions& options) { return write_index(options, PartSizes()); }

}  // namespace imf
