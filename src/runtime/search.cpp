#include "runtime/search.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/decoding.hpp"
#include "runtime/logits.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

constexpr int kLongestOutput = 1 << 16;

double checked_log_sum_exp(std::span<const float> logits, const Engine& engine) {
  const double sum = log_sum_exp(logits);
  if (!std::isfinite(sum)) {
    refuse(engine.decoder().session().name(), "gave NaN or infinite logits; re-export the model");
  }
  return sum;
}

/// Adds a token, and says whether the hypothesis has ended.
bool extend(Hypothesis& hypothesis, int token, double log_prob, int cap) {
  hypothesis.log_prob = log_prob;
  hypothesis.score = log_prob / static_cast<double>(hypothesis.tokens.size() + 1);
  if (token != kEndToken) hypothesis.tokens.push_back(token);
  hypothesis.truncated = std::ssize(hypothesis.tokens) >= cap;
  if (token != kEndToken && !hypothesis.truncated) return false;
  hypothesis.output = decode_tokens(hypothesis.tokens);
  return true;
}

/// The beam search of one input.
struct Beam {
  std::vector<Hypothesis> running{1};
  std::vector<Hypothesis> finished;

  /// Takes one row of logits for each running hypothesis. Returns the parents of the new ones.
  std::vector<std::size_t> advance(std::span<const std::span<const float>> logits,
                                   std::size_t width, int cap, const Engine& engine) {
    struct Candidate {
      double log_prob;
      std::size_t parent;
      int token;
    };
    std::vector<Candidate> candidates;
    for (std::size_t parent = 0; parent < running.size(); ++parent) {
      const double base = running[parent].log_prob - checked_log_sum_exp(logits[parent], engine);
      for (int token = 0; token < std::ssize(logits[parent]); ++token) {
        candidates.push_back({base + logits[parent][token], parent, token});
      }
    }
    // Twice the width, so that enough go on even if every hypothesis could end here.
    const auto considered = static_cast<std::ptrdiff_t>(std::min(2 * width, candidates.size()));
    std::ranges::partial_sort(
        candidates, candidates.begin() + considered, {},
        [](const Candidate& c) { return std::tuple(-c.log_prob, c.parent, c.token); });
    candidates.resize(considered);

    std::vector<Hypothesis> next;
    std::vector<std::size_t> parents;
    for (std::size_t rank = 0; rank < candidates.size(); ++rank) {
      const auto [log_prob, parent, token] = candidates[rank];
      Hypothesis hypothesis = running[parent];
      if (extend(hypothesis, token, log_prob, cap)) {
        if (rank < width) finished.push_back(std::move(hypothesis));
      } else if (next.size() < width) {
        next.push_back(std::move(hypothesis));
        parents.push_back(parent);
      }
    }
    std::ranges::stable_sort(finished, std::greater(), &Hypothesis::score);
    finished.resize(std::min(finished.size(), width));
    running = std::move(next);
    if (finished.size() == width && !running.empty() && running[0].score <= finished.back().score) {
      running.clear();
      parents.clear();
    }
    return parents;
  }
};

}  // namespace

int length_cap(int max_len, std::size_t input_bytes) {
  if (max_len == kAutoMaxLen) return 256 + 3 * static_cast<int>(input_bytes);
  if (max_len < 1 || max_len > kLongestOutput) {
    throw UsageError(fmt::format("--max-len must be from 1 to {}, or auto", kLongestOutput));
  }
  return max_len;
}

std::vector<Hypothesis> greedy_search(const Engine& engine, const Tensor& source,
                                      std::span<const int> caps, Meter& meter) {
  std::vector<Hypothesis> results(caps.size());
  Decoding decoding(engine, source, caps.size());
  std::vector<std::size_t> rows(caps.size());  // Which result each sequence is.
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<bool> ended(caps.size());
  Tokens tokens(caps.size(), kPadToken);
  while (true) {
    const std::vector<std::span<const float>> logits = decoding.step(tokens);
    std::vector<std::size_t> live;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (ended[rows[i]]) continue;
      Hypothesis& result = results[rows[i]];
      tokens[i] = best_token(logits[i]);
      const double log_prob = logits[i][tokens[i]] - checked_log_sum_exp(logits[i], engine);
      ended[rows[i]] = extend(result, tokens[i], result.log_prob + log_prob, caps[rows[i]]);
      if (!ended[rows[i]]) live.push_back(i);
      meter.advance(ended[rows[i]] ? 1 : 0);
    }
    if (live.empty()) return results;
    // Dropping rows copies the source and the cache, so a few ended ones ride along.
    if (16 * live.size() > 15 * rows.size()) continue;
    decoding.keep(live);
    for (std::size_t i = 0; i < live.size(); ++i) {
      rows[i] = rows[live[i]];
      tokens[i] = tokens[live[i]];
    }
    rows.resize(live.size());
    tokens.resize(live.size());
  }
}

std::vector<std::vector<Hypothesis>> beam_search(const Engine& engine, const Tensor& source,
                                                 std::span<const int> caps, int width,
                                                 Meter& meter) {
  std::vector<Beam> beams(caps.size());
  Decoding decoding(engine, source, caps.size());
  for (Tokens tokens(caps.size(), kPadToken); !tokens.empty();) {
    const std::vector<std::span<const float>> logits = decoding.step(tokens);
    tokens.clear();
    std::vector<std::size_t> kept;
    for (std::size_t row = 0, first = 0; row < beams.size(); ++row) {
      Beam& beam = beams[row];
      const std::size_t count = beam.running.size();
      if (count == 0) continue;
      for (const std::size_t parent :
           beam.advance(std::span(logits).subspan(first, count), width, caps[row], engine)) {
        kept.push_back(first + parent);
      }
      for (const Hypothesis& hypothesis : beam.running) tokens.push_back(hypothesis.tokens.back());
      first += count;
      meter.advance(beam.running.empty() ? 1 : 0);
    }
    if (!kept.empty()) decoding.keep(kept);
  }
  std::vector<std::vector<Hypothesis>> results;
  results.reserve(beams.size());
  for (Beam& beam : beams) results.push_back(std::move(beam.finished));
  return results;
}

}  // namespace imf
