#include "search/speller.hpp"

#include <algorithm>

namespace imf {
namespace {

/// This value stands for the output's end among the bytes.
constexpr unsigned kEnd = 256;
constexpr std::size_t kLongestMove = 3;
/// Anything less likely is dropped.
constexpr float kNegligible = 1e-3F;

Symbol with_byte(Symbol last, unsigned byte) {
  return ((byte & 0xc0U) == 0x80 ? last << 8U : 0) | byte;
}

}  // namespace

Symbol Speller::character(std::size_t at) const {
  return at - 1 < source_.size() ? source_[at - 1] : 0;
}

std::array<std::uint64_t, 4> Speller::move_contexts(std::size_t from, Symbol last) const {
  const std::uint64_t any = wider_context(2, 0), after = wider_context(any, last);
  const std::uint64_t here = wider_context(after, character(from));
  return {any, after, here, wider_context(here, character(from + 1))};
}

std::array<std::uint64_t, 5> Speller::byte_contexts(const Move& move, Symbol last) const {
  const std::uint64_t letter = wider_context(wider_context(3, 0), character(move.to));
  const std::uint64_t so_far = wider_context(letter, move.to == move.from ? last : 0);
  const std::uint64_t after = wider_context(so_far, last);
  return {wider_context(wider_context(4, 0), last), letter, so_far, after,
          wider_context(wider_context(after, character(move.to + 1)), character(move.to - 1))};
}

std::vector<Speller::Move> Speller::moves_from(const Place& place) const {
  std::vector<Move> moves;
  Guesses lengths;
  for (std::size_t i = 0; i < Place::kWidth; ++i) {
    if (place.chances[i] < kNegligible) continue;
    const std::size_t from = place.first + i;
    lengths = {{0, 0.35F}, {1, 0.5F}, {2, 0.12F}, {kLongestMove, 0.03F}};
    table_.guess(move_contexts(from, place.last), lengths);
    for (const auto& [length, chance] : lengths) {
      if (length <= kLongestMove && from + length <= source_.size() + 1)
        moves.push_back({from, from + length, place.chances[i] * chance});
    }
  }
  return moves;
}

std::vector<Speller::Move> Speller::moves_that_write(const Place& place, unsigned byte) const {
  constexpr float kLetters = 30;  // Unseen probability is spread over about this many letters.
  std::vector<Move> moves = moves_from(place);
  Guesses bytes;
  for (Move& move : moves) {
    if (is_past_source(move) || byte == kEnd) {
      move.chance *= is_past_source(move) == (byte == kEnd) ? 1 : kNegligible;
      continue;
    }
    bytes = {{byte, 1 / kLetters}};
    table_.guess(byte_contexts(move, place.last), bytes);
    move.chance *= bytes[0].chance + kNegligible / 10;
  }
  return moves;
}

std::pair<unsigned, float> Speller::guess(const Place& place) const {
  std::array<float, kEnd> chances{};
  Guesses bytes;
  for (const Move& move : moves_from(place)) {
    if (is_past_source(move) || move.chance < 10 * kNegligible) continue;
    bytes.clear();
    table_.guess(byte_contexts(move, place.last), bytes);
    for (const auto& [byte, chance] : bytes) chances[byte % kEnd] += move.chance * chance;
  }
  const std::size_t best = std::ranges::max_element(chances) - chances.begin();
  return {best, chances[best]};
}

Speller::Place Speller::after(const Place& place, unsigned byte) const {
  std::array<float, 2 * Place::kWidth> reached{};
  float total = 0;
  for (const Move& move : moves_that_write(place, byte)) {
    reached[move.to - place.first] += move.chance;
    total += move.chance;
  }
  const std::size_t best = std::ranges::max_element(reached) - reached.begin();
  const std::size_t dropped = best - std::min(best, Place::kWidth / 2);
  Place next{.first = place.first + dropped, .last = with_byte(place.last, byte)};
  for (std::size_t i = 0; i < Place::kWidth; ++i) next.chances[i] = reached[dropped + i] / total;
  return next;
}

void Speller::learn(std::span<const std::uint8_t> output, std::span<const Place> places) {
  // The backward pass gives each place its probabilities given the whole output.
  Place later = after(places.back(), kEnd);
  std::vector<std::vector<Move>> taken(places.size());
  for (std::size_t at = places.size(); at-- > 0;) {
    taken[at] = moves_that_write(places[at], at < output.size() ? output[at] : kEnd);
    std::array<float, 2 * Place::kWidth> reached{};
    for (const Move& move : taken[at]) reached[move.to - places[at].first] += move.chance;
    Place earlier{.first = places[at].first, .chances = {}};
    for (Move& move : taken[at]) {
      const std::size_t kept = move.to - later.first;
      move.chance = kept < Place::kWidth && move.chance > 0
                        ? later.chances[kept] * move.chance / reached[move.to - earlier.first]
                        : 0;
      earlier.chances[move.from - earlier.first] += move.chance;
    }
    later = earlier;
  }
  for (std::size_t at = 0; at < places.size(); ++at) {
    for (const Move& move : taken[at]) {
      table_.learn(move_contexts(move.from, places[at].last), move.to - move.from, move.chance);
      if (at < output.size())
        table_.learn(byte_contexts(move, places[at].last), output[at], move.chance);
    }
  }
}

}  // namespace imf
