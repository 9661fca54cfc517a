// The entries of an index: those that imf makes from zips, and those that it finds there.
#pragma once

#include <string>
#include <vector>

#include "archive/yaml.hpp"
#include "catalog/release_folder.hpp"
#include "catalog/url_template.hpp"

namespace imf {

inline constexpr const char* kOwnerKey = "indexed_by";
inline constexpr const char* kOwner = "imf";
inline constexpr const char* kAliasKey = "alias_for";
inline constexpr const char* kWeightsEntry = "weights_sha256";

/// Whether imf wrote the entry, and so may replace or drop it.
bool is_own_entry(const Yaml& entry);
/// Whether imf wrote the entry for a rename.
bool is_own_alias(const Yaml& entry);
/// Whether this field says that a model is withdrawn, or why.
bool is_status_field(std::string_view name);
/// Whether imf derives this field from the zip. All other fields are the user's.
bool is_derived_field(std::string_view name);
/// The URL of the entry's zip, or of its first part.
const std::string& url_of(const Yaml& entry);
/// An entry that names no file holds only what a user has noted about a key, such as its status.
bool names_a_file(const Yaml& entry);
/// Whether the entry and the zip both name their weights, and the two differ.
bool has_other_weights(const Yaml& entry, const ReleaseZip& zip);

/// Writes an entry for each key of each zip, and returns the keys that it wrote.
std::vector<std::string> put_entries(Yaml& models, const std::vector<ReleaseZip>& zips,
                                     const UrlTemplate& urls, std::vector<std::string>& warnings);

}  // namespace imf
