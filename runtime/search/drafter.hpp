// Drafts for speculative decoding, with no second model. A diacritizer copies its source and adds
// marks, so a pointer into the source and a table of what was written in each context can guess its
// next tokens. For a model that does not copy, a `Speller` guesses. A wrong guess costs only time.
#pragma once

#include <string_view>

#include "search/speller.hpp"
#include "t5/tokens.hpp"

namespace imf {

/// What the drafters of one model have learned.
class DraftTable {
 public:
  ContextTable& contexts() { return contexts_; }
  void count_character(bool is_copy);
  /// Whether the model has lately copied enough of its source for a pointer to follow it.
  [[nodiscard]] bool sees_copying() const;
  /// Whether to watch the next row for copying. While the model does not copy, only a few rows are
  /// watched, which is enough to notice a change.
  bool takes_row();

 private:
  ContextTable contexts_;
  float copy_share_ = 0.5F;
  /// The initial estimate of the copy rate counts as this many characters.
  float characters_seen_ = 4;
  std::size_t rows_passed_ = 0;
};

/// Follows one row's output along its source.
class Drafter {
 public:
  /// With `may_spell`, a `Speller` drafts while the model does not copy, which takes more time.
  Drafter(DraftTable& table, std::string_view source, bool may_spell);

  /// Takes the model's next token, which may be the end token, and learns from it.
  void follow(int token);
  /// Appends up to `most` draft tokens. `load` is the fraction of a decoder step's time that one
  /// more token for every row would take: the fuller the batch, the surer a guess must be. `begun`
  /// holds the first bytes of a character that `follow` has not seen yet.
  void draft(Tokens& tokens, std::size_t most, double load, std::span<const int> begun = {});

 private:
  struct Place {
    std::size_t next = 0;            ///< The first character of the source that is not yet copied.
    std::uint64_t added = 0;         ///< The last two symbols written since the last copy.
    std::uint64_t added_before = 0;  ///< The same, for the character before.
    Symbol partial = 0;              ///< The bytes so far of a character.
    int partial_bytes = 0;

    /// Adds a byte, and returns whether the character is now complete.
    bool add_byte(unsigned byte);
    void end_character(bool is_copy);
  };

  [[nodiscard]] Symbol source_at(std::size_t index) const;
  [[nodiscard]] std::array<std::uint64_t, 6> contexts_of(const Place& place) const;
  void find_place(Symbol symbol, bool is_copy);
  void draft_copy(Tokens& tokens, std::size_t most, double load, std::span<const int> begun) const;
  void draft_spelling(Tokens& tokens, std::size_t most, double load);
  /// Brings `spelled_` up to the end of the output.
  Speller catch_up();

  DraftTable& table_;
  std::vector<Symbol> source_;
  Place place_;
  std::array<Symbol, 3> echoes_{};  ///< The last characters written that the source has somewhere.
  int strays_ = 0;                  ///< How many of those came out of order since the last copy.

  bool may_spell_;
  std::vector<std::uint8_t> output_;
  /// The speller's place before each byte. It is empty until a step has room for its drafts.
  std::vector<Speller::Place> spelled_;
};

}  // namespace imf
