#include "catalog/index_writer.hpp"

#include <algorithm>
#include <map>

#include "archive/graph_record.hpp"
#include "archive/model_index.hpp"
#include "archive/names.hpp"
#include "base/errors.hpp"
#include "catalog/index_reader.hpp"
#include "engine/native_engine.hpp"
#include "net/http.hpp"
#include "package/kind_rules.hpp"
#include "package/package.hpp"
#include "package/vector_file.hpp"
#include "serial/yaml_io.hpp"
#include "system/digest.hpp"
#include "system/file_lock.hpp"
#include "system/paths.hpp"
#include "t5/precision.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

constexpr const char* kIndexName = "models.yaml";
constexpr const char* kOwnerKey = "indexed_by";
constexpr const char* kOwner = "imf";
constexpr const char* kWeightsEntry = "weights_sha256";
constexpr const char* kKindEntry = "kind";

std::vector<fs::path> find_zips(const fs::path& folder) {
  std::vector<fs::path> zips;
  for (const fs::path& path : list_folder(folder)) {
    if (path.filename().native().starts_with('.')) continue;
    if (path.extension() == ".zip") zips.push_back(path);
    // A linked folder could lead in a circle.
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

class IndexWriter {
 public:
  IndexWriter(const IndexOptions& options, const PartSizes& sizes)
      : options_(options), sizes_(sizes), base_url_(options.base_url) {
    if (!base_url_.starts_with("https://") && !base_url_.starts_with("http://") &&
        !base_url_.starts_with("file://")) {
      throw UsageError("`base_url` must start with https://, http:// or file://");
    }
    if (!base_url_.ends_with('/')) base_url_ += '/';
    if (!is_folder(options.folder))
      refuse(options.folder, "no such folder; name the one with the zips");
    result_.path = options.folder / kIndexName;
  }

  IndexResult write() {
    Meter waiting(options_.progress, "waiting for another index", 0);
    const FileLock lock(options_.folder / ".imf-index.lock", waiting.ticker());
    Yaml index = Yaml::map();
    index.set("version", Yaml::integer(1));
    if (is_file(result_.path)) index = read_yaml_map(result_.path);
    require_index(index, result_.path);

    for (const fs::path& zip : find_zips(options_.folder)) add(zip);
    if (entries_.empty() && !is_file(result_.path)) {
      refuse(options_.folder, "holds no zip that passes strict validation; gate them first\n  {}",
             fmt::join(result_.warnings, "\n  "));
    }
    index.set("models", merged(index["models"].is_map() ? index["models"] : Yaml::map()));

    const std::string text = emit_yaml_file(index, result_.path);
    // The Python runtime refuses an index over HTTP that has no digest beside it.
    AtomicFile sidecar(result_.path.string() + ".sha256");
    sidecar.write(fmt::format("{}  {}\n", sha256(text), kIndexName));
    sidecar.sync();
    write_file(result_.path, text);
    sidecar.commit();
    return result_;
  }

 private:
  void add(const fs::path& path) {
    const auto leave_out = [&](const std::string& reason) {
      result_.warnings.push_back(fmt::format("{} is left out: {}", path.string(), reason));
    };
    if (!is_file(path)) return leave_out("it is not a file");
    const InputFile file(path);
    const Validation validation = validate(path, true, options_.progress);
    if (!validation.ok()) return leave_out(validation.errors[0]);
    const Package package(path);
    const Metadata& metadata = package.metadata();
    const std::string weights = read_encoder_record(package, options_.progress).weights_sha256;
    if (file.was_replaced())
      throw IoError(path.string(), "changed while it was being indexed; run again");

    auto& precisions = entries_[metadata.id];
    const Precision precision = metadata.precision.value();
    if (precisions.contains(precision)) {
      refuse(path, "has the same id and precision as {}; give each model its own id",
             url_of(precisions[precision]));
    }
    for (const auto& [other_precision, other] : precisions) {
      if (!has_other_weights(other, weights)) continue;
      refuse(
          path,
          "has other weights than {}, under the same id; remove the older zip, or export it again",
          url_of(other));
    }
    zips_[metadata.id][precision] = {path, metadata};
    precisions[precision] = describe(file, to_yaml(metadata));
    if (rules_of(*metadata.kind).is_named_in_index)
      precisions[precision].set(kKindEntry, Yaml::text(std::string(metadata.kind->name)));
    if (!weights.empty()) precisions[precision].set(kWeightsEntry, Yaml::text(weights));
    if (const std::optional<std::uint64_t> length = native_prefix_length(package)) {
      Yaml prefix = locate(file, path, 0, *length);
      prefix.erase("url");
      precisions[precision].set(kNativePrefixKey, prefix);
    }
  }

  static bool has_other_weights(const Yaml& entry, const std::string& weights) {
    return !weights.empty() && entry[kWeightsEntry].is_scalar() &&
           entry[kWeightsEntry].scalar != weights;
  }

  static const std::string& url_of(const Yaml& entry) {
    return (entry["parts"].items.empty() ? entry : entry["parts"].items[0])["url"].scalar;
  }

  // Runtimes take a file URL's path as it is, up to any ? or #.
  [[nodiscard]] std::string url_for(const fs::path& path) const {
    const std::string relative = path.lexically_relative(options_.folder);
    if (!base_url_.starts_with("file://")) return base_url_ + url_escape(relative, true);
    if (relative.find_first_of("?#") != std::string::npos || !is_utf8(relative))
      refuse(path,
             "has a name that a file:// URL cannot carry; rename it, in UTF-8 without ? or #");
    return base_url_ + relative;
  }

  /// The url, sha256 and size of a stretch of `file`, as it is served from `path`.
  [[nodiscard]] Yaml locate(const InputFile& file, const fs::path& path, std::uint64_t offset,
                            std::uint64_t length) const {
    Meter meter(options_.progress, "hashing " + path.filename().string(), length);
    Yaml location = Yaml::map();
    location.set("url", Yaml::text(url_for(path)));
    location.set("sha256", Yaml::text(sha256_of_file(file, meter, offset, length)));
    location.set("size", Yaml::integer(length));
    return location;
  }

  [[nodiscard]] Yaml split(const InputFile& file) const {
    Yaml parts = Yaml::list();
    for (std::uint64_t offset = 0; offset < file.size(); offset += sizes_.part) {
      const fs::path path = fmt::format("{}.part-{:02}", file.path().string(), parts.items.size());
      const std::uint64_t length = std::min(sizes_.part, file.size() - offset);
      parts.items.push_back(locate(file, path, offset, length));
      Meter meter(options_.progress, "writing " + path.filename().string(), length);
      if (is_file(path) && sha256_of_file(path, meter) == parts.items.back()["sha256"].scalar)
        continue;
      AtomicFile part(path);
      file.stream(
          [&](std::string_view piece) {
            part.write(piece);
            meter.set(part.size(), length);
          },
          offset, length);
      part.commit();
    }
    return parts;
  }

  /// An entry repeats parts of the metadata as they are written there.
  [[nodiscard]] Yaml describe(const InputFile& file, const Yaml& metadata) const {
    Yaml entry = locate(file, file.path(), 0, file.size());
    if (file.size() > sizes_.largest_whole) {
      entry.erase("url");
      entry.set("parts", split(file));
    }
    entry.set("filename", Yaml::text(file.path().filename()));
    entry.set("scripts",
              {.kind = Yaml::Kind::list, .items = {metadata["source_script"], metadata["target"]}});
    for (const char* key : {"precision", "task", "license", "metrics", "parity"})
      entry.set(key, metadata[key]);
    entry.set(kOwnerKey, Yaml::text(kOwner));
    return entry;
  }

  void put(Yaml& models, const std::string& key, const Yaml& fresh) {
    Yaml entry = models[key].is_map() ? models[key] : Yaml::map();
    const bool is_foreign = entry[kOwnerKey].scalar != kOwner && !entry.items.empty() &&
                            entry["filename"].scalar != fresh["filename"].scalar;
    if (is_foreign) {
      result_.warnings.push_back(
          fmt::format("the entry {} belongs to something else and is kept; remove it to index {}",
                      key, fresh["filename"].scalar));
      return;
    }
    entry.erase(fresh["url"].is_null() ? "url" : "parts");
    for (const char* optional : {kWeightsEntry, kNativePrefixKey}) {
      if (fresh[optional].is_null()) entry.erase(optional);
    }
    if (entry[kKindEntry].scalar == plane_kind().name) entry.erase(kKindEntry);
    for (std::size_t i = 0; i < fresh.keys.size(); ++i)
      entry.set(fresh.keys[i].scalar, fresh.items[i]);
    models.set(key, entry);
    result_.keys.push_back(key);
  }

  /// They would be published with it.
  void check_vectors(const std::string& key, const std::pair<fs::path, Metadata>& zip) {
    const fs::path path = zip.first.parent_path() / vectors_name(key);
    try {
      if (is_file(path) && !read_vector_file(path).other_graph(zip.second).empty())
        refuse(path, "was made with other graphs{} than {}; write it again with imf conformance",
               zip.second.pass_count() ? " or passes" : "", zip.first.filename().string());
    } catch (const InputError& error) {
      result_.warnings.emplace_back(error.what());
    }
  }

  /// Our entries for this id that are served from elsewhere stay only if they have these weights.
  void drop_superseded(Yaml& models, const std::string& id, const std::string& weights) {
    for (const Precision precision : std::span(kPrecisions).subspan(1)) {
      const std::string key = index_key(id, precision);
      const Yaml& entry = models[key];
      if (entry[kOwnerKey].scalar != kOwner || url_of(entry).starts_with(base_url_)) continue;
      if (has_other_weights(entry, weights)) {
        result_.warnings.push_back(
            fmt::format("the entry {} is dropped: it has other weights than {}", key, id));
        models.erase(key);
      } else if (entry[kWeightsEntry].is_null() && !weights.empty()) {
        result_.warnings.push_back(fmt::format(
            "the entry {} does not name its weights; remove it unless they are those of {}", key,
            id));
      }
    }
  }

  // The bare id leads to the most precise zip, and every zip but fp32 has a key with its precision.
  Yaml merged(Yaml models) {
    for (const auto& [id, precisions] : entries_) {
      const auto put_zip = [&](const std::string& key, Precision precision) {
        put(models, key, precisions.at(precision));
        check_vectors(key, zips_.at(id).at(precision));
      };
      put_zip(id, precisions.begin()->first);
      for (const auto& [precision, entry] : precisions) {
        if (precision != Precision::fp32) put_zip(index_key(id, precision), precision);
      }
      drop_superseded(models, id, precisions.begin()->second[kWeightsEntry].scalar);
    }
    for (const Yaml& key : std::vector(models.keys)) {
      const Yaml& entry = models[key.scalar];
      const bool is_ours =
          entry[kOwnerKey].scalar == kOwner && url_of(entry).starts_with(base_url_);
      if (is_ours && std::ranges::count(result_.keys, key.scalar) == 0) {
        result_.warnings.push_back(
            fmt::format("the entry {} is dropped: no valid zip backs it", excerpt(key.scalar)));
        models.erase(key.scalar);
      }
    }
    return models;
  }

  const IndexOptions& options_;
  PartSizes sizes_;
  std::string base_url_;
  std::map<std::string, std::map<Precision, Yaml>> entries_;  // By id.
  std::map<std::string, std::map<Precision, std::pair<fs::path, Metadata>>> zips_;
  IndexResult result_;
};

}  // namespace

IndexResult write_index(const IndexOptions& options, const PartSizes& sizes) {
  return IndexWriter(options, sizes).write();
}

IndexResult write_index(const IndexOptions& options) { return write_index(options, PartSizes()); }

}  // namespace imf
