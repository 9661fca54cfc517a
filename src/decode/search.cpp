#include "decode/search.hpp"

#include <algorithm>

#include "decode/logits.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

constexpr int kLongestOutput = 1 << 16;

double checked_log_sum_exp(std::span<const float> logits, const Engine& engine) {
  const double sum = log_sum_exp(logits);
  if (!std::isfinite(sum)) {
    refuse(engine.traits().name, "gave NaN or infinite logits; re-export the model");
  }
  return sum;
}

/// A pass, with the logits at the checkpoint's scale.
std::vector<Logits> step(const Engine& engine, std::span<const Feed> feeds, Meter& meter) {
  std::vector<Logits> logits = engine.decode(feeds, meter);
  if (const float correction = engine.traits().logit_correction.value_or(1); correction != 1) {
    for (Logits& own : logits) {
      for (float& logit : own.values) logit *= correction;
    }
  }
  return logits;
}

Feed next_feed(Sequence& sequence, const Hypothesis& hypothesis) {
  return {.sequence = &sequence,
          .tokens = {hypothesis.tokens.empty() ? kPadToken : hypothesis.tokens.back()}};
}

/// Adds a token, and says whether the hypothesis has ended.
bool extend(Hypothesis& hypothesis, int token, double log_prob, int cap) {
  hypothesis.log_prob = log_prob;
  hypothesis.score = log_prob / static_cast<double>(hypothesis.tokens.size() + 1);
  if (token != kEndToken) hypothesis.tokens.push_back(token);
  hypothesis.truncated = std::ssize(hypothesis.tokens) >= cap;
  if (token != kEndToken && !hypothesis.truncated) return false;
  hypothesis.output = detokenize(hypothesis.tokens);
  return true;
}

/// The beam search of one input.
struct Beam {
  std::vector<Hypothesis> running{1};
  Sequences sequences;  ///< One for each running hypothesis.
  std::vector<Hypothesis> finished;

  /// Takes the next logits of each running hypothesis.
  void advance(std::span<const Logits> logits, std::size_t width, int cap, const Engine& engine) {
    struct Candidate {
      double log_prob;
      std::size_t parent;
      int token;
    };
    std::vector<Candidate> candidates;
    for (std::size_t parent = 0; parent < running.size(); ++parent) {
      const std::span<const float> own = logits[parent][0];
      const double base = running[parent].log_prob - checked_log_sum_exp(own, engine);
      for (int token = 0; token < std::ssize(own); ++token) {
        candidates.push_back({base + own[token], parent, token});
      }
    }
    // Twice the width, so that enough go on even if every hypothesis could end here.
    const auto considered = static_cast<std::ptrdiff_t>(std::min(2 * width, candidates.size()));
    std::ranges::partial_sort(
        candidates, candidates.begin() + considered, {},
        [](const Candidate& c) { return std::tuple(-c.log_prob, c.parent, c.token); });
    candidates.resize(considered);

    std::vector<Hypothesis> next;
    Sequences forks;
    for (std::size_t rank = 0; rank < candidates.size(); ++rank) {
      const auto [log_prob, parent, token] = candidates[rank];
      Hypothesis hypothesis = running[parent];
      if (extend(hypothesis, token, log_prob, cap)) {
        if (rank < width) finished.push_back(std::move(hypothesis));
      } else if (next.size() < width) {
        next.push_back(std::move(hypothesis));
        forks.push_back(sequences[parent]->fork());
      }
    }
    std::ranges::stable_sort(finished, std::greater(), &Hypothesis::score);
    finished.resize(std::min(finished.size(), width));
    running = std::move(next);
    sequences = std::move(forks);
    if (finished.size() == width && !running.empty() && running[0].score <= finished.back().score) {
      running.clear();
      sequences.clear();
    }
  }
};

}  // namespace

int length_cap(int max_len, std::size_t input_bytes) {
  if (max_len == kAutoMaxLen) return 256 + 3 * static_cast<int>(input_bytes);
  if (max_len < 1 || max_len > kLongestOutput) {
    throw UsageError(fmt::format("`max_len` must be from 1 to {}, or auto", kLongestOutput));
  }
  return max_len;
}

std::vector<Hypothesis> greedy_search(const Engine& engine, Sequences sequences,
                                      std::span<const int> caps, Meter& meter) {
  std::vector<Hypothesis> results(sequences.size());
  while (true) {
    std::vector<Feed> feeds;
    for (std::size_t row = 0; row < results.size(); ++row) {
      if (sequences[row]) feeds.push_back(next_feed(*sequences[row], results[row]));
    }
    if (feeds.empty()) return results;
    const std::vector<Logits> logits = step(engine, feeds, meter);
    for (std::size_t row = 0, fed = 0; row < results.size(); ++row) {
      if (!sequences[row]) continue;
      const std::span<const float> own = logits[fed++][0];
      const int token = best_token(own);
      const double log_prob = own[token] - checked_log_sum_exp(own, engine);
      if (!extend(results[row], token, results[row].log_prob + log_prob, caps[row])) continue;
      sequences[row].reset();
      meter.advance(1);
    }
  }
}

std::vector<std::vector<Hypothesis>> beam_search(const Engine& engine, Sequences sequences,
                                                 std::span<const int> caps, int width,
                                                 Meter& meter) {
  std::vector<Beam> beams(sequences.size());
  for (std::size_t row = 0; row < beams.size(); ++row)
    beams[row].sequences.push_back(std::move(sequences[row]));
  while (true) {
    std::vector<Feed> feeds;
    for (const Beam& beam : beams) {
      for (std::size_t i = 0; i < beam.running.size(); ++i)
        feeds.push_back(next_feed(*beam.sequences[i], beam.running[i]));
    }
    if (feeds.empty()) break;
    const std::vector<Logits> logits = step(engine, feeds, meter);
    for (std::size_t row = 0, first = 0; row < beams.size(); ++row) {
      const std::size_t count = beams[row].running.size();
      if (count == 0) continue;
      beams[row].advance(std::span(logits).subspan(first, count), width, caps[row], engine);
      first += count;
      if (beams[row].running.empty()) meter.advance(1);
    }
  }
  std::vector<std::vector<Hypothesis>> results;
  results.reserve(beams.size());
  for (Beam& beam : beams) results.push_back(std::move(beam.finished));
  return results;
}

}  // namespace imf
