#include "search/drafter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace imf {
namespace {

/// "The source's next character", whichever it is. No UTF-8 looks like this.
constexpr Symbol kCopy = 0xffffffff;
constexpr Symbol kOutsideSource = 0xfffffffe;
constexpr std::size_t kLongestDraft = 47;

/// The probability that a draft of `count` tokens needs to take one more. The threshold rises from
/// kLeastChance for a token that only fills idle time, by kChanceWhenFull for one at full cost.
double least_chance(double load, std::size_t count) {
  constexpr double kLeastChance = 0.04, kChanceWhenFull = 0.8;
  const double fullness = load * static_cast<double>(count + 2);
  // Tokens are nearly free until their arithmetic takes as long as reading the weights.
  const double busy = fullness * fullness * fullness * fullness;
  return kLeastChance + kChanceWhenFull * busy / (1 + busy);
}

unsigned byte_of(Symbol symbol, int index) { return symbol >> (8 * index) & 0xffU; }

/// The likeliest byte after the first `known` of `partial`, and its chance given those.
std::pair<unsigned, float> likeliest_byte(const std::vector<ContextTable::Guess>& guesses,
                                          Symbol partial, int known) {
  const Symbol mask = (1U << (8 * known)) - 1;
  std::pair<unsigned, float> best{0, 0};
  float unguessed = 1, fitting = 0;
  for (const auto& [symbol, chance] : guesses) {
    unguessed -= chance;
    if ((symbol & mask) != partial) continue;
    fitting += chance;
    float sum = 0;
    for (const ContextTable::Guess& other : guesses)
      sum += ((other.symbol ^ symbol) & (mask << 8U | 0xffU)) == 0 ? other.chance : 0;
    if (sum > best.second) best = {byte_of(symbol, known), sum};
  }
  if (best.second > 0) best.second /= fitting + std::max(unguessed, 0.0F);
  return best;
}

}  // namespace

void DraftTable::count_character(bool is_copy) {
  constexpr float kCharactersRemembered = 64;
  characters_seen_ = std::min(characters_seen_ + 1, kCharactersRemembered);
  copy_share_ += ((is_copy ? 1.0F : 0.0F) - copy_share_) / characters_seen_;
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

Drafter::Drafter(DraftTable& table, std::string_view source, bool may_spell)
    : table_(table), may_spell_(may_spell) {
  for (Place reader; const char byte : source) {
    if (reader.add_byte(static_cast<unsigned char>(byte)))
      source_.push_back(std::exchange(reader, {}).partial);
  }
}

Symbol Drafter::source_at(std::size_t index) const {
  return index < source_.size() ? source_[index] : kOutsideSource;
}

std::array<std::uint64_t, 6> Drafter::contexts_of(const Place& place) const {
  const auto near = [&](int offset) { return source_at(place.next + offset); };
  std::array<std::uint64_t, 6> contexts{};
  contexts[0] = wider_context(1, place.added);
  contexts[1] = wider_context(contexts[0], near(-1));
  contexts[2] = wider_context(contexts[1], near(0));
  contexts[3] = wider_context(wider_context(contexts[2], near(-2)), place.added_before);
  contexts[4] = wider_context(wider_context(contexts[3], near(1)), near(-3));
  contexts[5] = wider_context(wider_context(contexts[4], near(2)), near(-4));
  return contexts;
}

void Drafter::follow(int token) {
  if (token == kEndToken && !spelled_.empty()) {
    Speller speller = catch_up();
    speller.learn(output_, spelled_);
  }
  if (token < kFirstByteToken || token >= kByteVocabulary) return;
  if (may_spell_) output_.push_back(token - kFirstByteToken);
  if (!place_.add_byte(token - kFirstByteToken)) return;
  const Symbol symbol = place_.partial;
  const bool is_copy = symbol == source_at(place_.next);
  table_.count_character(is_copy);
  table_.contexts().learn(contexts_of(place_), is_copy ? kCopy : symbol);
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

void Drafter::draft(Tokens& tokens, std::size_t most, double load, std::span<const int> begun) {
  // A speller is seldom surer than this, so in a fuller batch it would only cost time.
  constexpr double kSurestSpelling = 0.75;
  most = std::min(most, kLongestDraft);
  if (table_.sees_copying()) {
    draft_copy(tokens, most, load, begun);
  } else if (may_spell_ && least_chance(load, 0) < kSurestSpelling) {
    draft_spelling(tokens, most, load);
  }
}

void Drafter::draft_copy(Tokens& tokens, std::size_t most, double load,
                         std::span<const int> begun) const {
  Place place = place_;
  for (const int token : begun) place.add_byte(token - kFirstByteToken);
  std::vector<ContextTable::Guess> guesses;
  double chance = 1;
  for (std::size_t count = 0; count < most; ++count) {
    const Symbol copied = source_at(place.next);
    if (count == 0 || place.partial_bytes == 0) {
      guesses.assign({{kCopy, 0.5F}});
      table_.contexts().guess(contexts_of(place), guesses);
      guesses[0].symbol = copied;
    }
    const auto [byte, own_chance] = likeliest_byte(guesses, place.partial, place.partial_bytes);
    chance *= own_chance;
    if (chance < least_chance(load, count) || byte == byte_of(kOutsideSource, 0)) return;
    tokens.push_back(kFirstByteToken + static_cast<int>(byte));
    if (place.add_byte(byte)) place.end_character(place.partial == copied);
  }
}

Speller Drafter::catch_up() {
  const Speller speller(table_.contexts(), source_);
  if (spelled_.empty()) spelled_.emplace_back();
  while (spelled_.size() <= output_.size())
    spelled_.push_back(speller.after(spelled_.back(), output_[spelled_.size() - 1]));
  return speller;
}

void Drafter::draft_spelling(Tokens& tokens, std::size_t most, double load) {
  const Speller speller = catch_up();
  Speller::Place place = spelled_.back();
  double chance = 1;
  for (std::size_t count = 0; count < most; ++count) {
    const auto [byte, own_chance] = speller.guess(place);
    chance *= own_chance;
    if (chance < least_chance(load, count)) return;
    tokens.push_back(kFirstByteToken + static_cast<int>(byte));
    place = speller.after(place, byte);
  }
}

}  // namespace imf
