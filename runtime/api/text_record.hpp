// The text profile, as metadata.yaml holds it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "archive/names.hpp"
#include "archive/yaml.hpp"
#include "text/profile.hpp"

namespace imf {

/// A key that is absent, or wrong, is empty.
struct TextRecord {
  std::optional<Unit> unit;
  std::optional<Scripts> scripts;
  std::optional<Normalization> normal_form;
  std::optional<bool> adds_marks;
  std::optional<std::size_t> longest;
  std::optional<std::u32string> in_words, at_word_ends;

  /// Each of these gives its line and the fix.
  std::vector<std::string> faults;
  /// The same for keys that this release does not know. A later one may have written them.
  std::vector<std::string> unknown_keys;
};

TextRecord read_text_record(const Yaml& yaml);
/// The keys that say more than their absence would.
Yaml to_yaml(const Profile& profile);
/// The profile without the values that are still as they were learned.
Yaml authors_text_keys(const Yaml& text, const Yaml& learned);

}  // namespace imf
