// Drafts for speculative decoding, with no second model. A diacritizer copies its source and adds
// marks, so a pointer into the source and a table of what was written in each context can guess its
// next tokens. A wrong guess costs only time.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "t5/tokens.hpp"

namespace imf {

/// A character's UTF-8 bytes, the first lowest.
using Symbol = std::uint32_t;

/// What one model has written in each context. Its size is fixed, and new contexts replace old
/// ones.
class DraftTable {
 public:
  /// "The source's next character", whichever it is. No UTF-8 looks like this.
  static constexpr Symbol kCopy = 0xffffffff;
  /// Hashes of ever wider surroundings.
  using Contexts = std::array<std::uint64_t, 6>;
  struct Guess {
    Symbol symbol;
    float chance;
  };

  void learn(const Contexts& contexts, Symbol symbol);
  void guess(const Contexts& contexts, std::vector<Guess>& guesses) const;
  /// Whether the model has lately copied enough of its source for drafts to help.
  [[nodiscard]] bool sees_copying() const;
  /// Whether to follow one more row. Without copying only a few are, to notice a change.
  bool takes_row();

 private:
  struct Entry {
    std::uint32_t check = 0;
    std::array<Symbol, 4> symbols{};
    std::array<std::uint16_t, 4> counts{};
    std::uint32_t total = 0;  ///< With symbols that lost their place.
  };

  std::vector<Entry> entries_;
  float copy_share_ = 0.5F;
  float characters_seen_ = 4;  ///< The first guess of the share counts as a few.
  std::size_t rows_passed_ = 0;
};

/// Follows one row's output along its source.
class Drafter {
 public:
  Drafter(DraftTable& table, std::string_view source);

  /// Takes the model's next token, and learns from it.
  void follow(int token);
  /// Appends up to `most` likely tokens. `load` is the share of a pass's time that one more token
  /// for every row would take: the fuller the pass, the surer a guess must be. `begun` are the
  /// first bytes of a character that it has not followed.
  void draft(Tokens& tokens, std::size_t most, double load, std::span<const int> begun = {}) const;

 private:
  struct Place {
    std::size_t next = 0;            ///< The first character of the source that is not yet copied.
    std::uint64_t added = 0;         ///< The last two symbols written since the last copy.
    std::uint64_t added_before = 0;  ///< The same, for the character before.
    Symbol partial = 0;              ///< The bytes so far of a character.
    int partial_bytes = 0;

    /// Says whether the character is then whole.
    bool add_byte(unsigned byte);
    void end_character(bool is_copy);
  };

  [[nodiscard]] Symbol source_at(std::size_t index) const;
  [[nodiscard]] DraftTable::Contexts contexts_of(const Place& place) const;
  void find_place(Symbol symbol, bool is_copy);

  DraftTable& table_;
  std::vector<Symbol> source_;
  Place place_;
  std::array<Symbol, 3> echoes_{};  ///< The last characters written that the source has somewhere.
  int strays_ = 0;                  ///< How many of them came out of turn since the last copy.
};

}  // namespace imf
