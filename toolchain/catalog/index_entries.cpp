#include "catalog/index_entries.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "archive/model_index.hpp"
#include "base/errors.hpp"
#include "package/kind_rules.hpp"

namespace imf {
namespace {

constexpr const char* kKindEntry = "kind";
/// An entry repeats these from the metadata, as they are written there.
constexpr std::array kRepeatedFields{"precision", "task", "license", "metrics", "parity"};
/// Only some entries have these.
constexpr std::array kOptionalFields{"url", "parts", kWeightsEntry, kNativePrefixKey, kAliasKey};
constexpr std::array kOtherFields{"sha256", "size", "filename", "scripts", kOwnerKey, kKindEntry};

Yaml location_of(const ServedFile& file, const std::string& url = {}) {
  Yaml location = Yaml::map();
  if (!url.empty()) location.set("url", Yaml::text(url));
  location.set("sha256", Yaml::text(file.sha256));
  location.set("size", Yaml::integer(file.size));
  return location;
}

Yaml entry_for(const ReleaseZip& zip, const UrlTemplate& urls) {
  Yaml entry = location_of(zip.whole, zip.parts.empty() ? urls.url_for(zip, zip.whole.path) : "");
  Yaml parts = Yaml::list();
  for (const ServedFile& part : zip.parts)
    parts.items.push_back(location_of(part, urls.url_for(zip, part.path)));
  if (!parts.items.empty()) entry.set("parts", parts);

  const Yaml metadata = to_yaml(zip.metadata);
  entry.set("filename", Yaml::text(zip.whole.path.filename()));
  entry.set("scripts",
            {.kind = Yaml::Kind::list, .items = {metadata["source_script"], metadata["target"]}});
  for (const char* key : kRepeatedFields) entry.set(key, metadata[key]);
  entry.set(kOwnerKey, Yaml::text(kOwner));
  if (rules_of(*zip.metadata.kind).is_named_in_index)
    entry.set(kKindEntry, Yaml::text(std::string(zip.metadata.kind->name)));
  if (!zip.weights_sha256.empty()) entry.set(kWeightsEntry, Yaml::text(zip.weights_sha256));
  if (zip.native_prefix) entry.set(kNativePrefixKey, location_of(*zip.native_prefix));
  return entry;
}

/// The fields that the user added to the entry stay where they are.
Yaml refreshed(Yaml entry, const Yaml& fresh) {
  for (const char* optional : kOptionalFields) {
    if (fresh[optional].is_null()) entry.erase(optional);
  }
  if (!fresh.has(kKindEntry) && entry[kKindEntry].scalar == plane_kind().name)
    entry.erase(kKindEntry);
  for (std::size_t i = 0; i < fresh.keys.size(); ++i)
    entry.set(fresh.keys[i].scalar, fresh.items[i]);
  return entry;
}

}  // namespace

bool is_own_entry(const Yaml& entry) { return entry[kOwnerKey].scalar == kOwner; }

bool is_own_alias(const Yaml& entry) { return is_own_entry(entry) && entry.has(kAliasKey); }

bool is_status_field(std::string_view name) { return name == "status" || name == "withdraw_note"; }

bool is_derived_field(std::string_view name) {
  return std::ranges::count(kRepeatedFields, name) + std::ranges::count(kOptionalFields, name) +
             std::ranges::count(kOtherFields, name) >
         0;
}

const std::string& url_of(const Yaml& entry) {
  return (entry["parts"].items.empty() ? entry : entry["parts"].items[0])["url"].scalar;
}

bool names_a_file(const Yaml& entry) { return entry.has("filename") || !url_of(entry).empty(); }

bool has_other_weights(const Yaml& entry, const ReleaseZip& zip) {
  return !zip.weights_sha256.empty() && entry[kWeightsEntry].is_scalar() &&
         entry[kWeightsEntry].scalar != zip.weights_sha256;
}

std::vector<std::string> put_entries(Yaml& models, const std::vector<ReleaseZip>& zips,
                                     const UrlTemplate& urls, std::vector<std::string>& warnings) {
  std::vector<std::string> written;
  std::map<std::string, fs::path> served;
  for (const ReleaseZip& zip : zips) {
    const Yaml fresh = entry_for(zip, urls);
    if (const auto [other, is_new] = served.emplace(url_of(fresh), zip.whole.path); !is_new) {
      refuse(zip.whole.path, "would have the same URL as {}; rename it {}", other->second.string(),
             zip_name(zip.metadata));
    }
    for (const std::string& key : zip.keys) {
      const Yaml entry = models[key].is_map() ? models[key] : Yaml::map();
      if (!is_own_entry(entry) && names_a_file(entry) &&
          entry["filename"].scalar != fresh["filename"].scalar) {
        warnings.push_back(
            fmt::format("the entry {} belongs to something else and is kept; remove it to index {}",
                        key, fresh["filename"].scalar));
        continue;
      }
      models.set(key, refreshed(entry, fresh));
      written.push_back(key);
    }
  }
  return written;
}

}  // namespace imf
