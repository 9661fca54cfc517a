// Counts of what a model has written in each context, from which draft tokens are guessed.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace imf {

/// A character's UTF-8 bytes, the first lowest, or any other thing that is counted.
using Symbol = std::uint32_t;
/// Hashes of ever wider surroundings.
using Contexts = std::span<const std::uint64_t>;

inline std::uint64_t wider_context(std::uint64_t context, std::uint64_t detail) {
  context = (context ^ detail) * 0x9e3779b97f4a7c15U + 1;
  return context ^ context >> 29U;
}

/// The table has a fixed size, and new contexts replace old ones.
class ContextTable {
 public:
  struct Guess {
    Symbol symbol;
    float chance;
  };

  /// `weight` is below 1 if the symbol may not belong to these contexts.
  void learn(Contexts contexts, Symbol symbol, float weight = 1);
  /// Refines the guesses that it is given, and appends others. Their chances sum to at most 1.
  void guess(Contexts contexts, std::vector<Guess>& guesses) const;

 private:
  struct Entry {
    std::uint32_t check = 0;
    std::array<Symbol, 4> symbols{};
    std::array<std::uint16_t, 4> counts{};
    std::uint32_t total = 0;  ///< This includes symbols that were evicted.
  };

  std::vector<Entry> entries_;
};

}  // namespace imf
