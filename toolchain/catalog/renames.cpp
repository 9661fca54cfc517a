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
  RenameWriter(Yaml& index, std::vector<std::string>& warnings)
      : renames_(index["renames"]),
        models_(*index.find("models")),

        warnings_(warnings) {}

  void write() {
    for (const Yaml& old : renames_.keys) {
      if (const std::string obstacle = write_alias(old.scalar); !obstacle.empty()) {
        warnings_.push_back(
            fmt::format("the rename of {} has no effect, since {}", excerpt(old.scalar), obstacle));
        continue;
      }
      for (const Precision precision : std::span(kPrecisions).subspan(1)) {
        const std::string key = index_key(old.scalar, precision);
        if (!renames_.has(key)) write_alias(key);
      }
    }
    for (const Yaml& key : std::vector(models_.keys)) {
      if (is_own_alias(models_[key.scalar]) && !written_.contains(key.scalar))
        models_.erase(key.scalar);
    }
  }

 private:
  /// Whether the entry has a zip of its own, which a rename does not replace.
  [[nodiscard]] bool stands(const std::string& key) const {
    const Yaml& entry = models_[key];
    return !entry.has(kAliasKey) && !url_of(entry).empty();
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

  /// Returns what kept it from writing the alias, if anything did.
  std::string write_alias(const std::string& key) {
    if (stands(key)) return "that id still has a zip of its own; remove the zip and its entry";
    const std::string target = target_of(key);
    if (target.empty()) return "it leads to no entry with a file; correct it under 'renames'";
    Yaml alias = models_[target];
    const Yaml& earlier = models_[key];
    for (std::size_t i = 0; i < earlier.keys.size(); ++i) {
      const std::string& field = earlier.keys[i].scalar;
      const bool follows_target =
          is_derived_field(field) || alias.has(field) || is_status_field(field);
      if (!follows_target) alias.set(field, earlier.items[i]);
    }
    alias.set(kOwnerKey, Yaml::text(kOwner));
    alias.set(kAliasKey, Yaml::text(target));
    models_.set(key, alias);
    written_.insert(key);
    return {};
  }

  const Yaml& renames_;
  Yaml& models_;
  std::set<std::string> written_;
  std::vector<std::string>& warnings_;
};

}  // namespace

void write_out_renames(Yaml& index, std::vector<std::string>& warnings) {
  if (!index["renames"].is_map() && !index["renames"].is_null())
    warnings.emplace_back("'renames' has no effect, since it is not a map; write 'old: new' lines");
  RenameWriter(index, warnings).write();
}

}  // namespace imf
