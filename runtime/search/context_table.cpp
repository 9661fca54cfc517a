#include "search/context_table.hpp"

#include <algorithm>

namespace imf {
namespace {

constexpr std::size_t kTableEntries = 1 << 17;
/// What one observation of full weight adds to a count.
constexpr std::uint16_t kWhole = 32;

std::uint32_t check_of(std::uint64_t context) { return context >> 32U | 1U; }

}  // namespace

void ContextTable::learn(Contexts contexts, Symbol symbol, float weight) {
  constexpr std::uint32_t kMostCounted = 1000 * kWhole;
  const auto added = static_cast<std::uint16_t>(weight * kWhole);
  if (added == 0) return;
  entries_.resize(kTableEntries);
  for (const std::uint64_t context : contexts) {
    Entry& entry = entries_[context % kTableEntries];
    if (entry.check != check_of(context)) entry = {.check = check_of(context)};
    std::size_t slot = std::ranges::find(entry.symbols, symbol) - entry.symbols.begin();
    if (slot == entry.symbols.size()) {
      slot = std::ranges::min_element(entry.counts) - entry.counts.begin();
      entry.symbols[slot] = symbol;
      entry.counts[slot] = 0;
    }
    entry.counts[slot] += added;
    entry.total += added;
    if (entry.total < kMostCounted) continue;
    entry.total /= 2;
    for (std::uint16_t& count : entry.counts) count /= 2;
  }
}

// Witten-Bell smoothing: the more varied a context has been, the more probability it leaves to the
// narrower contexts.
void ContextTable::guess(Contexts contexts, std::vector<Guess>& guesses) const {
  if (entries_.empty()) return;
  for (const std::uint64_t context : contexts) {
    const Entry& entry = entries_[context % kTableEntries];
    if (entry.check != check_of(context)) continue;
    float kinds = 0;
    for (const std::uint16_t count : entry.counts) kinds += std::min(count, kWhole);
    kinds = std::max<float>(kinds, kWhole);
    const float unit = 1 / (static_cast<float>(entry.total) + kinds);
    for (Guess& guess : guesses) guess.chance *= kinds * unit;
    for (std::size_t slot = 0; slot < entry.counts.size(); ++slot) {
      if (entry.counts[slot] == 0) continue;
      auto known = std::ranges::find(guesses, entry.symbols[slot], &Guess::symbol);
      if (known == guesses.end()) known = guesses.insert(known, {entry.symbols[slot], 0});
      known->chance += static_cast<float>(entry.counts[slot]) * unit;
    }
  }
}

}  // namespace imf
