#include "catalog/resolve.hpp"

#include "archive/model_index.hpp"
#include "base/errors.hpp"
#include "catalog/index_reader.hpp"
#include "net/http.hpp"
#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/file_lock.hpp"
#include "system/paths.hpp"
#include "system/pattern.hpp"

namespace imf {
namespace {

bool looks_like_id(const std::string& text) {
  static const Pattern pattern("[a-z0-9]+(-[a-z0-9]+)*-[0-9]+\\.[0-9]+(-[a-z0-9]+)*");
  return text.size() < 256 && pattern.matches(text) && !is_file(text);
}

bool has_digest(const fs::path& path, const std::string& digest, const Progress& progress) {
  if (!is_file(path)) return false;
  Meter meter(progress, "verifying", InputFile(path).size());
  return sha256_of_file(path, meter) == digest;
}

/// Leaves a verified file, named by its digest so that a later call resumes the right one.
fs::path fetch(const Download& download, const fs::path& folder, const std::string& where,
               const Progress& progress) {
  if (download.url.empty()) refuse(where, "has no url; fix the index");
  fs::path partial = folder / fmt::format(".{}.incomplete", download.sha256);
  for (bool may_retry = is_file(partial);; may_retry = false) {
    Meter meter(progress, "downloading", download.size);
    const long status =
        http_download({.url = as_runtimes_read(download.url)}, partial, download.size, meter);
    if (status == 200 && has_digest(partial, download.sha256, progress)) return partial;
    remove_file(partial);
    if (may_retry) continue;  // The bytes that we resumed after may be the bad ones.
    if (status != 200) refuse(download.url, "answered HTTP {}; check the index", status);
    refuse(download.url,
           "does not have the sha256 that the index gives, and was discarded; check the index");
  }
}

void install(const Yaml& entry, const fs::path& target, const std::string& where,
             const Progress& progress) {
  const Download whole = parse_download(entry, where);
  const fs::path folder = target.parent_path();
  if (entry["parts"].items.empty())
    return rename_file(fetch(whole, folder, where, progress), target);

  std::vector<fs::path> parts;
  for (const Yaml& part : entry["parts"].items) {
    parts.push_back(fetch(parse_download(part, where), folder, where, progress));
  }
  AtomicFile joined(target);
  Digest digest;
  Meter meter(progress, "joining parts", whole.size);
  for (const fs::path& part : parts) {
    InputFile(part).stream([&](std::string_view piece) {
      joined.write(piece);
      digest.update(piece);
      meter.advance(piece.size());
    });
  }
  for (const fs::path& part : parts) remove_file(part);
  if (digest.hex() != whole.sha256) {
    refuse(where, "its parts do not join to the sha256 that it gives; fix the index");
  }
  joined.commit();
}

/// An entry's zip in the caches.
struct Entry : IndexEntry {
  using IndexEntry::IndexEntry;

  [[nodiscard]] fs::path path_in(const fs::path& cache) const {
    return cache / "models" / key / filename;
  }

  [[nodiscard]] std::optional<fs::path> find_cached(const Progress& progress) const {
    for (const fs::path& cache : cache_folders()) {
      if (has_digest(path_in(cache), whole.sha256, progress)) return path_in(cache);
    }
    return std::nullopt;
  }

  [[nodiscard]] fs::path download(const Progress& progress) const {
    const fs::path cache = cache_folders().front();
    fs::path target = path_in(cache);
    Meter waiting(progress, "waiting for another download", 0);
    const FileLock lock(cache / "locks" / (key + ".lock"), waiting.ticker());
    make_folder(target.parent_path());
    if (!has_digest(target, whole.sha256, progress)) install(fields, target, where, progress);
    return target;
  }
};

}  // namespace

ResolvedModel resolve_model(const std::string& path_or_id, const std::string& index_source,
                            const Progress& progress) {
  if (!looks_like_id(path_or_id)) return {.path = path_or_id, .warnings = {}};
  LoadedIndex index = load_index(index_source, progress);
  std::optional<Entry> entry;
  try {
    entry.emplace(index.yaml, path_or_id, index.source);
  } catch (const InputError&) {
    std::rethrow_exception(index.outage ? index.outage : std::current_exception());
  }
  std::optional<fs::path> path = entry->find_cached(progress);
  if (!path && index.outage) std::rethrow_exception(index.outage);
  if (!entry->warning().empty()) index.warnings.push_back(entry->warning());
  return {.path = path ? *path : entry->download(progress), .warnings = index.warnings};
}

}  // namespace imf
