// Draft tokens for a model that spells its source in other letters, as in transliteration or G2P.
//
// The speller is a hidden Markov model, whose state is the source character that is being spelled.
// Before each byte the state stays or moves on by up to three characters, and that character
// suggests the byte. The probabilities of moves and of bytes are learned from each finished row, by
// the forward-backward algorithm.
#pragma once

#include <array>
#include <utility>

#include "search/context_table.hpp"

namespace imf {

class Speller {
 public:
  /// A probability distribution over the output's position in the source.
  struct Place {
    /// Probabilities are kept for this many neighbouring characters.
    static constexpr std::size_t kWidth = 8;

    std::size_t first = 0;  ///< 0 is before the source's first character.
    std::array<float, kWidth> chances{1};
    Symbol last = 0;  ///< The bytes so far of the output's last character.
  };

  Speller(ContextTable& table, std::span<const Symbol> source) : table_(table), source_(source) {}

  /// The likeliest next byte, and its chance.
  [[nodiscard]] std::pair<unsigned, float> guess(const Place& place) const;
  [[nodiscard]] Place after(const Place& place, unsigned byte) const;
  /// Takes a whole output, and the place before each of its bytes and after the last.
  void learn(std::span<const std::uint8_t> output, std::span<const Place> places);

 private:
  struct Move {
    std::size_t from, to;
    float chance;
  };
  using Guesses = std::vector<ContextTable::Guess>;

  [[nodiscard]] Symbol character(std::size_t at) const;
  [[nodiscard]] std::array<std::uint64_t, 4> move_contexts(std::size_t from, Symbol last) const;
  [[nodiscard]] std::array<std::uint64_t, 5> byte_contexts(const Move& move, Symbol last) const;
  [[nodiscard]] std::vector<Move> moves_from(const Place& place) const;
  /// The moves from `place`, each with its probability of also writing this byte.
  [[nodiscard]] std::vector<Move> moves_that_write(const Place& place, unsigned byte) const;
  [[nodiscard]] bool is_past_source(const Move& move) const { return move.to > source_.size(); }

  ContextTable& table_;
  std::span<const Symbol> source_;
};

}  // namespace imf
