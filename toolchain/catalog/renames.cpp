#include "catalog/renames.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "catalog/index_entries.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

/// An old id also stands for its precisions' keys, such as `old-1.0-int8`.
std::string next_name(const Yaml& renames, const std::string& key) {
  if (renames[key].is_scalar()) return renames[key].scalar;
  for (const Precision precision : std::span(kPrecisions).subspan(1)) {
    const std::string suffix = index_key("", precision);
    if (!key.ends_with(suffix)) continue;
    const Yaml& id = renames[key.substr(0, key.size() - suffix.size())];
    if (id.is_scalar()) return id.scalar + suffix;
  }
  return {};
}

class RenameWriter {
 public:
  RenameWriter(Yaml& index, const std::vector<std::string>& backed,
               std::vector<std::string>& warnings)
      : renames_(index["renames"]),
        models_(*index.find("models")),
        backed_(backed.begin(), backed.end()),
        warnings_(warnings) {}

  void write() {
    for (const Yaml& old : renames_.keys) {
      if (renames_[old.scalar].is_null()) continue;  // This cancels a rename that was published.
      for (const Precision precision : kPrecisions)
        write_alias(index_key(old.scalar, precision), precision == Precision::fp32);
    }
    for (const Yaml& key : std::vector(models_.keys)) {
      const Yaml& entry = models_[key.scalar];
      if (is_own_entry(entry) && entry.has(kAliasKey) && !written_.contains(key.scalar))
        models_.erase(key.scalar);
    }
  }

 private:
  /// An entry that a rename does not replace: one with a zip here, or someone else's.
  [[nodiscard]] bool stands(const std::string& key) const {
    const Yaml& entry = models_[key];
    return backed_.contains(key) ||
           (!is_own_entry(entry) && !entry.has(kAliasKey) && !url_of(entry).empty());
  }

  /// Empty if the renames lead in a circle, or to no entry with a file.
  [[nodiscard]] std::string target_of(std::string key) const {
    constexpr int kLongestChain = 64;
    for (int hops = 0; hops < kLongestChain; ++hops) {
      key = next_name(renames_, key);
      if (stands(key) || next_name(renames_, key).empty())
        return url_of(models_[key]).empty() ? "" : key;
    }
    return {};
  }

  void write_alias(const std::string& key, bool is_named) {
    const std::string target = target_of(key);
    if (stands(key) || target.empty()) {
      if (!is_named) return;
      warnings_.push_back(fmt::format(
          "the rename of {} has no effect, since {}", excerpt(key),
          stands(key) ? "that id still has a zip of its own; remove the zip or its entry"
                      : "it leads to no entry with a file; correct it under 'renames'"));
      return;
    }
    Yaml alias = models_[target];
    const Yaml& earlier = models_[key];
    for (std::size_t i = 0; i < earlier.keys.size(); ++i) {
      const std::string& field = earlier.keys[i].scalar;
      const bool follows_target = is_derived_field(field) || alias.has(field) ||
                                  field == "status" || field == "withdraw_note";
      if (!follows_target) alias.set(field, earlier.items[i]);
    }
    alias.set(kOwnerKey, Yaml::text(kOwner));
    alias.set(kAliasKey, Yaml::text(target));
    models_.set(key, alias);
    written_.insert(key);
  }

  const Yaml& renames_;
  Yaml& models_;
  std::set<std::string> backed_, written_;
  std::vector<std::string>& warnings_;
};

}  // namespace

bool is_renamed(const Yaml& index, const std::string& key) {
  return !next_name(index["renames"], key).empty();
}

void write_out_renames(Yaml& index, const std::vector<std::string>& backed,
                       std::vector<std::string>& warnings) {
  if (!index["renames"].is_map() && !index["renames"].is_null())
    warnings.emplace_back("'renames' has no effect, since it is not a map; write 'old: new' lines");
  RenameWriter(index, backed, warnings).write();
}

}  // namespace imf
