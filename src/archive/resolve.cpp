#include "archive/resolve.hpp"

#include <regex>

#include "base/atomic_file.hpp"
#include "base/digest.hpp"
#include "base/http.hpp"
#include "base/text.hpp"

namespace imf {
namespace {

constexpr const char* kDefaultIndex =
    "https://raw.githubusercontent.com/interscript/interscript-ml/main/models.yaml";

bool looks_like_id(const std::string& text) {
  static const std::regex pattern("[a-z0-9]+(-[a-z0-9]+)*-[0-9]+\\.[0-9]+(-[a-z0-9]+)*");
  return text.size() < 256 && std::regex_match(text, pattern) && !is_file(text);
}

Yaml load_index(const std::string& source, const Progress& progress) {
  std::string bytes;
  if (source.find("://") == std::string::npos) {
    bytes = read_file(source, kMaxYamlBytes);
  } else {
    Meter meter(progress, "reading the index", 0);
    Response response = http_get({.url = source}, kMaxYamlBytes, meter);
    if (response.status != 200) {
      refuse(source, "answered HTTP {}; name an index with --index or SECRYST_INDEX",
             response.status);
    }
    bytes = std::move(response.body);
  }
  Yaml index = parse_yaml(bytes, source);
  require_index(index, source);
  return index;
}

struct Download {
  std::string url;
  std::string sha256;
  std::uint64_t size = 0;  // 0 when unknown.
};

Download parse_download(const Yaml& entry, const std::string& where) {
  const std::string digest = ascii_lower(entry["sha256"].scalar);
  if (!is_hex(digest, kSha256Digits)) refuse(where, "has no valid sha256; fix the index");
  const std::string& size = entry["size"].scalar;
  return {.url = entry["url"].scalar,
          .sha256 = digest,
          .size = is_digits(size) ? std::stoull(size.substr(0, 18)) : 0};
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
    const long status = http_download({.url = download.url}, partial, download.size, meter);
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

std::string find_key(const Yaml& index, std::string id, const std::string& source) {
  const Yaml& models = index["models"];
  for (std::size_t hops = 0; models[id].is_null() && hops < index["renames"].items.size(); ++hops) {
    if (index["renames"][id].is_scalar()) id = index["renames"][id].scalar;
  }
  if (!models[id].is_null() && is_plain_file_name(id)) return id;
  std::vector<std::string> known;
  for (std::size_t i = 0; i < models.keys.size(); ++i) {
    if (models.items[i]["filename"].is_scalar()) known.push_back(excerpt(models.keys[i].scalar));
  }
  refuse(source, "has no model '{}', and no file has that name; the known ids are: {}", excerpt(id),
         fmt::join(known, ", "));
}

}  // namespace

void require_index(const Yaml& index, const std::string& name) {
  if (index["version"].scalar != "1" || !(index["models"].is_map() || index["models"].is_null())) {
    refuse(name, "is not a model index; it needs 'version: 1' and a map of models");
  }
}

fs::path resolve_model(const std::string& path_or_id, const std::string& index_source,
                       const Progress& progress) {
  if (!looks_like_id(path_or_id)) return path_or_id;
  std::string source = index_source.empty() ? environment("SECRYST_INDEX") : index_source;
  if (source.empty()) source = kDefaultIndex;
  const Yaml index = load_index(source, progress);
  const std::string key = find_key(index, path_or_id, source);
  const Yaml& entry = index["models"][key];
  const std::string where = fmt::format("{}: the entry {}", source, key);
  if (entry["kind"].scalar == "plane") refuse(where, "is a plane model, which imf cannot run");
  if (!is_plain_file_name(entry["filename"].scalar))
    refuse(where, "has no plain filename; fix the index");
  const std::string digest = parse_download(entry, where).sha256;

  fs::path cache = environment("SECRYST_CACHE");
  if (cache.empty()) cache = fs::path(environment("HOME")) / ".cache" / "secryst";
  fs::path target = cache / "models" / key / entry["filename"].scalar;
  if (has_digest(target, digest, progress)) return target;
  Meter waiting(progress, "waiting for another download", 0);
  const FileLock lock(cache / "locks" / (key + ".lock"), waiting);
  make_folder(target.parent_path());
  if (!has_digest(target, digest, progress)) install(entry, target, where, progress);
  return target;
}

}  // namespace imf
