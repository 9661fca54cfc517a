#include "search/drafter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace imf {
namespace {

constexpr std::size_t kTableEntries = 1 << 17;
constexpr Symbol kOutsideSource = 0xfffffffe;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U + 1;
  return hash ^ hash >> 29U;
}

std::uint32_t check_of(std::uint64_t context) { return context >> 32U | 1U; }

unsigned byte_of(Symbol symbol, int index) { return symbol >> (8 * index) & 0xffU; }

/// The likeliest byte after the first `known` of `partial`, and its chance given those.
std::pair<unsigned, float> likeliest_byte(const std::vector<DraftTable::Guess>& guesses,
                                          Symbol partial, int known) {
  const Symbol mask = (1U << (8 * known)) - 1;
  std::pair<unsigned, float> best{0, 0};
  float unguessed = 1, fitting = 0;
  for (const auto& [symbol, chance] : guesses) {
    unguessed -= chance;
    if ((symbol & mask) != partial) continue;
    fitting += chance;
    float sum = 0;
    for (const DraftTable::Guess& other : guesses)
      sum += ((other.symbol ^ symbol) & (mask << 8U | 0xffU)) == 0 ? other.chance : 0;
    if (sum > best.second) best = {byte_of(symbol, known), sum};
  }
  if (best.second > 0) best.second /= fitting + std::max(unguessed, 0.0F);
  return best;
}

}  // namespace

void DraftTable::learn(const Contexts& contexts, Symbol symbol) {
  constexpr std::uint32_t kMostCounted = 1000;
  constexpr float kCharactersRemembered = 64;
  characters_seen_ = std::min(characters_seen_ + 1, kCharactersRemembered);
  copy_share_ += ((symbol == kCopy ? 1.0F : 0.0F) - copy_share_) / characters_seen_;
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
    ++entry.counts[slot];
    if (++entry.total < kMostCounted) continue;
    entry.total /= 2;
    for (std::uint16_t& count : entry.counts) count /= 2;
  }
}

// Witten-Bell smoothing: a context leaves more to the narrower ones the more varied it has been.
void DraftTable::guess(const Contexts& contexts, std::vector<Guess>& guesses) const {
  guesses.assign({{kCopy, 0.5F}});
  if (entries_.empty()) return;
  for (const std::uint64_t context : contexts) {
    const Entry& entry = entries_[context % kTableEntries];
    if (entry.check != check_of(context)) continue;
    const auto kinds =
        static_cast<float>(entry.counts.size() - std::ranges::count(entry.counts, 0));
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

bool DraftTable::sees_copying() const {
  constexpr float kLeastCopyShare = 0.15F;
  return copy_share_ >= kLeastCopyShare;
}

bool DraftTable::takes_row() {
  constexpr std::size_t kRowsBetweenTries = 16;
  return sees_copying() || ++rows_passed_ % kRowsBetweenTries == 0;
}

bool Drafter::Place::add_byte(unsigned byte) {
  partial |= byte << (8 * partial_bytes++);
  return partial_bytes >= std::min(std::countl_one(static_cast<std::uint8_t>(partial)), 4);
}

void Drafter::Place::end_character(bool is_copy) {
  if (is_copy) {
    *this = {.next = next + 1, .added_before = added};
  } else {
    *this = {.next = next, .added = added << 32U | partial, .added_before = added_before};
  }
}

Drafter::Drafter(DraftTable& table, std::string_view source) : table_(table) {
  for (Place reader; const char byte : source) {
    if (reader.add_byte(static_cast<unsigned char>(byte)))
      source_.push_back(std::exchange(reader, {}).partial);
  }
}

Symbol Drafter::source_at(std::size_t index) const {
  return index < source_.size() ? source_[index] : kOutsideSource;
}

DraftTable::Contexts Drafter::contexts_of(const Place& place) const {
  const auto near = [&](int offset) { return source_at(place.next + offset); };
  DraftTable::Contexts contexts{};
  contexts[0] = mixed(1, place.added);
  contexts[1] = mixed(contexts[0], near(-1));
  contexts[2] = mixed(contexts[1], near(0));
  contexts[3] = mixed(mixed(contexts[2], near(-2)), place.added_before);
  contexts[4] = mixed(mixed(contexts[3], near(1)), near(-3));
  contexts[5] = mixed(mixed(contexts[4], near(2)), near(-4));
  return contexts;
}

void Drafter::follow(int token) {
  if (token < kFirstByteToken || token >= kByteVocabulary) return;
  if (!place_.add_byte(token - kFirstByteToken)) return;
  const Symbol symbol = place_.partial;
  const bool is_copy = symbol == source_at(place_.next);
  table_.learn(contexts_of(place_), is_copy ? DraftTable::kCopy : symbol);
  place_.end_character(is_copy);
  find_place(symbol, is_copy);
}

// Models skip words and repeat them. The last few characters then show where the model now is.
void Drafter::find_place(Symbol symbol, bool is_copy) {
  if (!is_copy && std::ranges::find(source_, symbol) == source_.end()) return;
  echoes_ = {echoes_[1], echoes_[2], symbol};
  strays_ = is_copy ? 0 : strays_ + 1;
  if (strays_ < 2) return;
  const std::size_t lost_at = place_.next;
  std::size_t least_distance = SIZE_MAX;
  for (std::size_t end = echoes_.size(); end <= source_.size(); ++end) {
    const std::size_t distance = std::max(end, lost_at) - std::min(end, lost_at);
    if (distance < least_distance &&
        std::equal(echoes_.begin(), echoes_.end(), &source_[end - echoes_.size()])) {
      least_distance = distance;
      place_ = {.next = end};
      strays_ = 0;
    }
  }
}

void Drafter::draft(Tokens& tokens, std::size_t most, double load,
                    std::span<const int> begun) const {
  constexpr std::size_t kLongestDraft = 47;
  // A token that fills idle time needs the first chance, and one that takes its full time both.
  constexpr double kLeastChance = 0.1, kChanceWhenFull = 0.75;
  if (!table_.sees_copying()) return;
  Place place = place_;
  for (const int token : begun) place.add_byte(token - kFirstByteToken);
  std::vector<DraftTable::Guess> guesses;
  double chance = 1;
  for (std::size_t count = 0; count < std::min(most, kLongestDraft); ++count) {
    const Symbol copied = source_at(place.next);
    if (count == 0 || place.partial_bytes == 0) {
      table_.guess(contexts_of(place), guesses);
      guesses[0].symbol = copied;
    }
    const auto [byte, own_chance] = likeliest_byte(guesses, place.partial, place.partial_bytes);
    chance *= own_chance;
    const double fullness = load * static_cast<double>(count + 2);
    const double busy = fullness * fullness / (1 + fullness * fullness);
    if (chance < kLeastChance + kChanceWhenFull * busy || byte == byte_of(kOutsideSource, 0))
      return;
    tokens.push_back(kFirstByteToken + static_cast<int>(byte));
    if (place.add_byte(byte)) place.end_character(place.partial == copied);
  }
}

}  // namespace imf
