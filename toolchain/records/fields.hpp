// Which column or key holds the input, and which the target.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <vector>

namespace imf {

using Keys = std::vector<std::string>;

/// Returns the form in which keys are compared, which ignores letter case and surrounding spaces.
std::string folded(std::string_view key);
/// "'a', 'b'", cut short if there are many.
std::string quoted_list(const Keys& keys);
/// Ids, counts and dates have no letter, and so are neither inputs nor targets.
bool has_letter(std::string_view text);
/// Whether data sets use this name for a row's metadata, such as its language.
bool names_an_aside(std::string_view key);

struct Field {
  std::string role;          ///< Such as "input" or "target".
  std::string chosen;        ///< As the user gave it. Empty: the usual names.
  Keys names;                ///< Folded, best first. A numbered field has the usual ones.
  std::size_t position = 0;  ///< Among fields without names.
  bool is_numbered = false;

  /// Returns the field's index among `keys`. Of keys that fold alike, the one that is spelled as in
  /// `chosen` wins.
  [[nodiscard]] std::optional<std::size_t> find(const Keys& keys) const;
  [[nodiscard]] bool is_named() const { return !chosen.empty() && !is_numbered; }
  /// The option that chooses it, as messages name it.
  [[nodiscard]] std::string option() const { return fmt::format("`{}_column`", role); }
  /// Returns the words for an error that says that the field is not among `keys`.
  [[nodiscard]] std::string wanted(const Keys& keys) const;
};

/// Another key that might be meant, in place of the one that a field takes.
struct Rival {
  const Field* field;
  std::size_t taken, other;

  /// Throws, unless the other key's text has no letter, or equals the taken key's.
  void settle(const Keys& keys, const std::vector<std::string>& texts, const std::string& file,
              std::size_t line) const;
};

struct Fields {
  Field input, target;
  bool with_targets = false;
  /// A file whose only field of text has a usual name, or none, holds targets alone.
  bool may_lack_inputs = false;
  /// If set, `input` is a model's output, and `target` is the input that it answers, which rows may
  /// lack.
  bool are_predictions = false;
  /// In a lexicon any word may be an entry, so a header must name both fields. A JSON object may
  /// also map words to answers.
  bool are_lexicon = false;
  std::optional<Field> prefix{};

  static Fields of_predictions(const std::string& column);
  explicit Fields(const std::string& input_column, const std::string& target_column = {},
                  bool with_targets = false);

  void choose_prefix(const std::string& key);
  /// Throws UsageError if a file's input turns out to be the `other` field too.
  void require_apart(bool are_one, const Field& other, const std::string& file) const;
  /// The place of the targets among keys that have no input beside them, if that is allowed.
  [[nodiscard]] std::optional<std::size_t> lone_target(const Keys& keys) const;
  [[nodiscard]] std::vector<Rival> rivals(const Keys& keys) const;
};

}  // namespace imf
