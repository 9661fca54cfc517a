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

  /// Each fault gives its line and the fix.
  std::vector<std::string> faults;
  /// Like `faults`, for keys that this release does not know. A later release may have written
  /// them.
  std::vector<std::string> unknown_keys;
};

TextRecord read_text_record(const Yaml& yaml);
/// Leaves out the keys whose values are empty, since an absent key means the same.
Yaml to_yaml(const Profile& profile);
/// Returns the author's own keys: the profile without the learned values that are unchanged.
Yaml authors_text_keys(const Yaml& text, const Yaml& learned);

}  // namespace imf
