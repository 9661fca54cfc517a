#include "publish/index_edits.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "catalog/index_entries.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

void set_or_erase(Yaml& map, const std::string& key, const Yaml& value) {
  value.is_null() ? map.erase(key) : map.set(key, value);
}

class EntryEditor {
 public:
  EntryEditor(Yaml& models, const Yaml& edits, const std::vector<std::string>& backed,
              std::vector<std::string>& warnings)
      : models_(models), edits_(edits), backed_(backed), warnings_(warnings) {}

  void edit(const std::string& key, const Yaml& entry) {
    if (entry.is_null()) return remove(key);
    if (is_own_alias(entry)) return;  // The renames write it again.
    // The URLs that imf index wrote, and those of local files, say nothing about this host.
    const bool is_hosted_elsewhere =
        names_a_file(entry) && !is_own_entry(entry) && !url_of(entry).starts_with("file://");
    if (!models_[key].is_map() && is_hosted_elsewhere) return models_.set(key, entry);
    if (!models_[key].is_map())
      return warn(key, "is left out, since its zip is neither in the folder nor published");
    if (!names_a_file(entry)) check_note(key, entry);
    for (std::size_t i = 0; i < entry.keys.size(); ++i) {
      const std::string& field = entry.keys[i].scalar;
      if (!is_derived_field(field) || (is_hosted_elsewhere && !is_backed(key)))
        set_or_erase(*models_.find(key), field, entry.items[i]);
      if (is_status_field(field)) pass_to_precisions(key, field, entry.items[i]);
    }
  }

 private:
  [[nodiscard]] bool is_backed(const std::string& key) const {
    return std::ranges::count(backed_, key) > 0;
  }

  void warn(const std::string& key, std::string_view what) {
    warnings_.push_back(fmt::format("the entry {} of {} {}", excerpt(key), kIndexName, what));
  }

  /// An id takes the keys of its precisions with it.
  void remove(const std::string& id) {
    for (const Precision precision : kPrecisions) {
      const std::string key = index_key(id, precision);
      if (is_backed(key)) {
        warn(key, "is not removed, since its zip is in the folder");
      } else if (!is_own_alias(models_[key])) {
        models_.erase(key);
      }
    }
  }

  /// A slip here would leave a model in service that its owner means to withdraw.
  void check_note(const std::string& key, const Yaml& note) {
    const std::string& status = note["status"].scalar;
    if (models_[key].has(kAliasKey) && !status.empty()) {
      warn(key, "has no status of its own, since it is renamed; give the status to the new id");
    } else if (status != "withdrawn" && status != "available" && !note["status"].is_null()) {
      warn(key, fmt::format("has the status '{}', but only 'withdrawn' warns its users",
                            excerpt(status)));
    }
    for (std::size_t i = 0; i < note.keys.size(); ++i) {
      const std::string& field = note.keys[i].scalar;
      if (!is_status_field(field) && !models_[key].has(field) && !note.items[i].is_null())
        warn(key, fmt::format("adds the field '{}', which imf does not read", excerpt(field)));
    }
  }

  void pass_to_precisions(const std::string& id, const std::string& field, const Yaml& value) {
    for (const Precision precision : std::span(kPrecisions).subspan(1)) {
      const std::string key = index_key(id, precision);
      if (models_[key].is_map() && !edits_[key].has("status"))
        set_or_erase(*models_.find(key), field, value);
    }
  }

  Yaml& models_;
  const Yaml& edits_;
  const std::vector<std::string>& backed_;
  std::vector<std::string>& warnings_;
};

void merge_renames(Yaml& index, const Yaml& renames) {
  if (!index["renames"].is_map()) index.set("renames", Yaml::map());
  for (std::size_t i = 0; i < renames.keys.size(); ++i)
    set_or_erase(*index.find("renames"), renames.keys[i].scalar, renames.items[i]);
  if (index["renames"].items.empty()) index.erase("renames");
}

/// A comment replaces the published one at its place, and the other published ones stay.
void merge_comments(std::vector<YamlComment>& comments, const std::vector<YamlComment>& edits) {
  std::set<std::string_view> texts, places;
  for (const YamlComment& comment : edits) {
    texts.insert(trim(comment.text));
    places.insert(comment.place);
  }
  std::erase_if(comments, [&](const YamlComment& comment) {
    return texts.contains(trim(comment.text)) || places.contains(comment.place);
  });
  comments.insert(comments.end(), edits.begin(), edits.end());
}

}  // namespace

void apply_edits(IndexFile& index, const IndexFile& edits, const std::vector<std::string>& backed,
                 std::vector<std::string>& warnings) {
  for (std::size_t i = 0; i < edits.yaml.keys.size(); ++i) {
    const std::string& key = edits.yaml.keys[i].scalar;
    const Yaml& value = edits.yaml.items[i];
    if (key == "models") {
      EntryEditor editor(index.models(), value, backed, warnings);
      for (std::size_t entry = 0; entry < value.keys.size(); ++entry)
        editor.edit(value.keys[entry].scalar, value.items[entry]);
    } else if (key == "renames") {
      if (!value.is_map() && !value.is_null())
        refuse(kIndexName, "its 'renames' is not a map; write it as 'old: new' lines");
      merge_renames(index.yaml, value);
    } else {
      if (!index.yaml.has(key) && !value.is_null()) {
        warnings.push_back(
            fmt::format("{} adds the key '{}', which imf does not read", kIndexName, excerpt(key)));
      }
      set_or_erase(index.yaml, key, value);
    }
  }
  merge_comments(index.comments, edits.comments);
}

}  // namespace imf
