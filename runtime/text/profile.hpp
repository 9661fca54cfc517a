// How a model reads text: how much it takes at once, in which scripts, and in which normal form.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "imf/model.hpp"
#include "unicode/script_names.hpp"

namespace imf {

/// The most bytes that a model is ever given. The encoder's memory grows with the square of this.
inline constexpr std::size_t kMaxInputBytes = 4096;

/// What a character is to a model.
enum class Role : std::uint8_t {
  letter,   ///< A letter of one of its scripts.
  foreign,  ///< Any other letter.
  shared,   ///< A letter of no script, such as the Japanese length mark. It goes with its
            ///< neighbours.
  mark,
  other,
};

struct Profile {
  /// With `automatic`, a text of several words goes as a line, and then by words if that fails.
  Unit unit = Unit::automatic;
  Scripts scripts{};  ///< Empty: every letter.
  /// With `automatic`, letters are composed with their marks, and nothing is reordered.
  Normalization normal_form = Normalization::automatic;
  bool adds_marks = false;  ///< An answer is its input, with only marks added.
  std::size_t longest = 0;  ///< The most bytes in a piece. 0 means the default for the unit.
  /// The non-letters that a word may hold between its letters. If unset, the usual joiners apply.
  std::optional<std::u32string> in_words{};
  std::u32string at_word_ends{};  ///< What a word also holds before and after its letters.

  /// The model adds marks to lines in these scripts. For any other script its unit is unknown.
  Scripts marked_scripts{};
  bool is_g2p = false;
  bool takes_tags = true;
  std::vector<std::string> added_tokens{};
  bool cuts_at_sentences = true;  ///< False: a long line is cut at the last space that fits.
  bool skips_marks = false;       ///< The model does not read diacritics, so they fill no window.
  bool is_raw = false;            ///< The input and the answer are left untouched.

  [[nodiscard]] Role role_of(char32_t point) const;
  [[nodiscard]] bool has_letter(std::string_view text) const;
  /// Whether the model's words have only the straight apostrophe, which then replaces the curly
  /// one.
  [[nodiscard]] bool straightens_apostrophes() const;
  /// The most bytes in a piece of this unit.
  [[nodiscard]] std::size_t limit(Unit of) const;
};

/// The profile, with what the options override.
Profile overridden(Profile profile, const TranslateOptions& options);
/// In a few words, as in "word by word; Cyrl, Grek; nfc".
std::string describe(const Profile& profile);

/// As a zip and the options spell them.
std::string_view name_of(Unit unit);
std::string_view name_of(Normalization form);

}  // namespace imf
