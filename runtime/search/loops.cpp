#include "search/loops.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr std::size_t kBytesLookedAt = 1024, kShortestLoop = 24;

/// How long a stretch with this period must be to be a loop, at the end of `size` bytes.
std::size_t shortest_loop(std::size_t period, std::size_t size) {
  // A short piece may well come twice in good text, but a long one hardly does.
  constexpr std::size_t kLongPiece = 40;
  return std::max(
      {kShortestLoop, std::min(size, kBytesLookedAt) / 4, period * (period < kLongPiece ? 3 : 2)});
}

/// How many of the last tokens are the same as those one period earlier.
std::size_t echoed(std::span<const int> tokens, std::size_t period) {
  return std::mismatch(tokens.rbegin() + period, tokens.rend(), tokens.rbegin()).second -
         tokens.rbegin();
}

}  // namespace

bool LoopWatch::would_stop(std::span<const int> tokens) {
  while (!tokens.empty() && !first_round(tokens)) tokens = tokens.first(tokens.size() - 1);
  return !tokens.empty();
}

std::optional<std::size_t> LoopWatch::first_round(std::span<const int> tokens) {
  if (tokens.size() < kShortestLoop) return std::nullopt;
  for (std::size_t period = 1; 2 * period <= std::min(tokens.size(), kBytesLookedAt); ++period) {
    if (tokens.back() != tokens[tokens.size() - 1 - period]) continue;
    const std::size_t run = period + echoed(tokens, period);
    if (run < shortest_loop(period, tokens.size())) continue;
    // Two repetitions in the output may stand for one in the input, as "ss" does for "ß".
    const double wanted = rounds_in_input(run);
    if (static_cast<double>(run) <= 2 * wanted * static_cast<double>(period)) return std::nullopt;
    // A doubled letter or word is common, and is hardly what set the loop off.
    const auto kept = static_cast<std::size_t>(wanted >= 3 ? wanted : 1);
    return tokens.size() - run + kept * period;
  }
  return std::nullopt;
}

std::size_t LoopWatch::safe_length(std::span<const int> tokens) {
  std::size_t doubtful = 0;
  for (std::size_t period = 1; period < std::min(tokens.size(), kBytesLookedAt); ++period)
    doubtful = std::max(doubtful, echoed(tokens, period));
  return tokens.size() - doubtful;
}

double LoopWatch::rounds_in_input(std::size_t bytes) {
  constexpr std::size_t kMostBytesForLetter = 12;
  if (!std::exchange(has_repeats_, true)) {
    // Case and punctuation may vary in an input whose answer is the same each time.
    std::u32string letters;
    for (const char32_t point : code_points(input_)) {
      if (is_letter_or_number(point)) letters += lower_case(point);
    }
    for (std::size_t period = 1; period < std::min(letters.size(), kBytesLookedAt); ++period) {
      std::size_t longest = period;
      for (std::size_t at = period, run = period; at < letters.size(); ++at)
        longest = std::max(longest, run = letters[at] == letters[at - period] ? run + 1 : period);
      const double rounds = static_cast<double>(longest) / static_cast<double>(period);
      if (rounds > 1.5) repeats_.push_back({std::ceil(rounds - 0.5), longest});
    }
  }
  double most = 0;
  for (const auto& [rounds, length] : repeats_) {
    // A loop that has outgrown the input's repeat is still compared with that repeat.
    if (length * kMostBytesForLetter >= bytes / 2) most = std::max(most, rounds);
  }
  return most;
}

}  // namespace imf
