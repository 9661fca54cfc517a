// Which column or key holds the input, and which the target.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "records/notes.hpp"

namespace imf {

using Keys = std::vector<std::string>;

/// A key as names are compared: in any letter case, and with any spaces around it.
std::string folded(std::string_view key);

struct Field {
  std::string role;          ///< Such as "input" or "target".
  std::string chosen;        ///< As the user gave it. Empty: the usual names.
  Keys names;                ///< Folded, best first.
  std::size_t position = 0;  ///< Among fields without names.

  /// Where among `keys` it is. Of keys that fold alike, the one spelled as chosen, or else the
  /// last.
  [[nodiscard]] std::optional<std::size_t> find(const Keys& keys) const;
  /// The user gave its number, not its name.
  [[nodiscard]] bool is_numbered() const { return names.empty(); }
  [[nodiscard]] bool is_named() const { return !chosen.empty() && !is_numbered(); }
  /// The option that chooses it, as messages name it.
  [[nodiscard]] std::string option() const { return fmt::format("`{}_column`", role); }
  /// Words for an error that says it is absent.
  [[nodiscard]] std::string wanted() const;
};

struct Fields {
  Field input, target;
  bool with_targets = false;
  /// `input` is then a model's output. `target` is the input that it answers, which rows may lack.
  bool are_predictions = false;
  /// Any word may be an entry, so a header must name both fields. A JSON object maps words too.
  bool are_lexicon = false;
  std::optional<Field> prefix{};

  static Fields of_predictions(const std::string& column);
  Fields(const std::string& input_column, const std::string& target_column, bool with_targets);

  void choose_prefix(const std::string& column);
  /// Throws UsageError if a file's input and target turn out to be one field.
  void require_apart(bool are_one, const std::string& file) const;
  /// Notes where another of `keys` might be meant, and not the one that a field takes.
  void note_rivals(const Keys& keys, std::size_t line, Notes& notes) const;
};

/// "'a', 'b'", cut short if there are many.
std::string quoted_list(const Keys& keys);

}  // namespace imf
