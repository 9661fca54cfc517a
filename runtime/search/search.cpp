#include "search/search.hpp"

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "search/logits.hpp"
#include "search/loop_guard.hpp"
#include "search/next_byte.hpp"

namespace imf {
namespace {

constexpr int kLongestOutput = 1 << 16;

Feed next_feed(Sequence& sequence, const Decoded& hypothesis) {
  return {.sequence = &sequence,
          .tokens = {hypothesis.tokens.empty() ? kPadToken : hypothesis.tokens.back()}};
}

void cut_back(Decoded& hypothesis, std::size_t length) {
  Tokens& tokens = hypothesis.tokens;
  while (length < tokens.size() && NextByte(std::span(tokens).first(length)).open_bytes() > 0)
    ++length;
  tokens.resize(length);
  hypothesis.log_probs.resize(length);
  hypothesis.log_prob = std::reduce(hypothesis.log_probs.begin(), hypothesis.log_probs.end(), 0.0);
  hypothesis.score = hypothesis.log_prob / static_cast<double>(length);
  hypothesis.truncated = false;
  hypothesis.loops = true;
}

/// Adds a token, and says whether the hypothesis has ended. `log_prob` is the new total.
bool extend(Decoded& hypothesis, int token, double log_prob, OutputRules& rules,
            LoopGuard* guard = nullptr) {
  hypothesis.log_probs.push_back(static_cast<float>(log_prob - hypothesis.log_prob));
  hypothesis.log_prob = log_prob;
  hypothesis.score = log_prob / static_cast<double>(hypothesis.tokens.size() + 1);
  if (token != kEndToken) {
    hypothesis.tokens.push_back(token);
    hypothesis.truncated = std::ssize(hypothesis.tokens) >= rules.cap;
    if (const auto round =
            rules.loops ? rules.loops->first_round(hypothesis.tokens) : std::nullopt) {
      cut_back(hypothesis, *round);
    } else if (!hypothesis.truncated) {
      hypothesis.guarded = guard != nullptr && guard->stops(hypothesis.tokens);
      if (!hypothesis.guarded) return false;
    }
  }
  if (const std::size_t open = rules.valid_utf8 ? NextByte(hypothesis.tokens).open_bytes() : 0) {
    hypothesis.tokens.resize(hypothesis.tokens.size() - open);
    hypothesis.log_probs.resize(hypothesis.tokens.size());
  }
  hypothesis.output = detokenize(hypothesis.tokens);
  return true;
}

class GreedySearch final : public Search {
 public:
  GreedySearch(const Engine& engine, std::unique_ptr<Sequence> sequence, OutputRules rules,
               std::optional<Drafter> drafter)
      : engine_(engine),
        sequence_(std::move(sequence)),
        rules_(std::move(rules)),
        drafter_(std::move(drafter)) {}

  void add_feeds(std::vector<Feed>& feeds, double load) override {
    Feed& feed = feeds.emplace_back(next_feed(*sequence_, best_));
    if (drafter_) drafter_->draft(feed.tokens, rules_.cap - best_.tokens.size() - 1, load);
  }

  void advance(std::span<const Feed> feeds, std::span<const Logits> logits) override {
    const Tokens& fed = feeds[0].tokens;
    for (std::size_t at = 0; at < fed.size(); ++at) {
      if (at > 0 && fed[at] != best_.tokens.back()) return sequence_->rewind(best_.tokens.size());
      const std::span<const float> own = logits[0][at];
      const int token = rules_.valid_utf8 ? NextByte(best_.tokens).best_of(own) : best_token(own);
      const double log_prob = own[token] - checked_log_sum_exp(own, engine_);
      if (rules_.keeps_margins) best_.margins.push_back(own[token] - own[best_besides(token, own)]);
      if (drafter_) drafter_->follow(token);
      if (extend(best_, token, best_.log_prob + log_prob, rules_,
                 rules_.loop_guard ? &guard_ : nullptr))
        return sequence_.reset();
    }
  }

  [[nodiscard]] std::size_t width() const override { return sequence_ ? 1 : 0; }
  std::vector<Decoded> take_results() override { return {std::move(best_)}; }

  [[nodiscard]] std::span<const int> settled() const override {
    std::span<const int> tokens = best_.tokens;
    if (rules_.loops) tokens = tokens.first(LoopWatch::safe_length(tokens));
    return tokens.first(tokens.size() - (rules_.valid_utf8 ? NextByte(tokens).open_bytes() : 0));
  }

  [[nodiscard]] std::span<const float> margins() const override { return best_.margins; }

 private:
  const Engine& engine_;
  std::unique_ptr<Sequence> sequence_;
  OutputRules rules_;
  std::optional<Drafter> drafter_;
  LoopGuard guard_;
  Decoded best_;
};

class BeamSearch final : public Search {
 public:
  BeamSearch(const Engine& engine, std::unique_ptr<Sequence> sequence, OutputRules rules, int width)
      : engine_(engine), rules_(std::move(rules)), most_(width) {
    sequences_.push_back(std::move(sequence));
  }

  void add_feeds(std::vector<Feed>& feeds, double /*load*/) override {
    for (std::size_t i = 0; i < running_.size(); ++i)
      feeds.push_back(next_feed(*sequences_[i], running_[i]));
  }

  void advance(std::span<const Feed> /*feeds*/, std::span<const Logits> logits) override {
    // Twice the width is kept, so that enough beams continue even if every hypothesis could end
    // here. Where the cap drops half a character, many outputs become equal, so all candidates may
    // be needed to find enough distinct ones.
    const bool may_merge = rules_.valid_utf8 && std::ssize(running_[0].tokens) + 1 == rules_.cap;
    std::vector<BeamCandidate> candidates = candidates_from(logits);
    keep_best(candidates, may_merge ? SIZE_MAX : 2 * most_);

    std::vector<Decoded> next;
    Sequences forks;
    std::size_t rank = 0;
    for (const auto& [log_prob, parent, token] : candidates) {
      if (may_merge && rank == most_) break;
      Decoded hypothesis = running_[parent];
      if (extend(hypothesis, token, log_prob, rules_)) {
        if (rank < most_ && !add_finished(std::move(hypothesis))) continue;
      } else if (next.size() < most_) {
        next.push_back(std::move(hypothesis));
        forks.push_back(sequences_[parent]->fork());
      }
      ++rank;
    }
    std::ranges::stable_sort(finished_, std::greater(), &Decoded::score);
    finished_.resize(std::min(finished_.size(), most_));
    running_ = std::move(next);
    sequences_ = std::move(forks);
    if (finished_.size() == most_ && !running_.empty() &&
        running_[0].score <= finished_.back().score) {
      running_.clear();
      sequences_.clear();
    }
  }

  [[nodiscard]] std::size_t width() const override { return running_.size(); }
  std::vector<Decoded> take_results() override { return std::move(finished_); }

 private:
  [[nodiscard]] std::vector<BeamCandidate> candidates_from(std::span<const Logits> logits) const {
    std::vector<BeamCandidate> candidates;
    for (std::size_t parent = 0; parent < running_.size(); ++parent) {
      const std::span<const float> own = logits[parent][0];
      const double base = running_[parent].log_prob - checked_log_sum_exp(own, engine_);
      const NextByte next(running_[parent].tokens);
      for (int token = 0; token < std::ssize(own); ++token) {
        if (!rules_.valid_utf8 || next.allows(token))
          candidates.push_back({base + own[token], parent, token});
      }
    }
    return candidates;
  }

  /// Returns whether the hypothesis's tokens differ from those of every finished one.
  bool add_finished(Decoded hypothesis) {
    const auto same = std::ranges::find(finished_, hypothesis.tokens, &Decoded::tokens);
    if (same == finished_.end()) {
      finished_.push_back(std::move(hypothesis));
      return true;
    }
    if (hypothesis.score > same->score) *same = std::move(hypothesis);
    return false;
  }

  const Engine& engine_;
  OutputRules rules_;
  std::size_t most_;
  std::vector<Decoded> running_{1};
  Sequences sequences_;  ///< One for each running hypothesis.
  std::vector<Decoded> finished_;
};

}  // namespace

double checked_log_sum_exp(std::span<const float> logits, const Engine& engine) {
  const double sum = log_sum_exp(logits);
  if (!std::isfinite(sum)) {
    refuse(engine.traits().name, "gave NaN or infinite logits; re-export the model");
  }
  return sum;
}

void keep_best(std::vector<BeamCandidate>& candidates, std::size_t count) {
  count = std::min(count, candidates.size());
  std::ranges::partial_sort(candidates, candidates.begin() + count, {}, [](const BeamCandidate& c) {
    return std::tuple(-c.log_prob, c.parent, c.token);
  });
  candidates.resize(count);
}

int length_cap(int max_len, std::size_t input_bytes) {
  if (max_len == kAutoMaxLen) return 256 + 3 * static_cast<int>(input_bytes);
  if (max_len == kDefaultMaxLen) return 256 + 8 * static_cast<int>(input_bytes);
  if (max_len < 1 || max_len > kLongestOutput) {
    throw UsageError(fmt::format("`max_len` must be from 1 to {}, or auto", kLongestOutput));
  }
  return max_len;
}

std::unique_ptr<Search> start_greedy(const Engine& engine, std::unique_ptr<Sequence> sequence,
                                     const OutputRules& rules, std::optional<Drafter> drafter) {
  return std::make_unique<GreedySearch>(engine, std::move(sequence), rules, std::move(drafter));
}

std::unique_ptr<Search> start_beam(const Engine& engine, std::unique_ptr<Sequence> sequence,
                                   const OutputRules& rules, int width) {
  return std::make_unique<BeamSearch>(engine, std::move(sequence), rules, width);
}

std::vector<Logits> corrected_pass(const Engine& engine, std::span<const Feed> feeds,
                                   Meter& meter) {
  std::vector<Logits> logits = engine.decode(feeds, meter);
  if (const float correction = engine.traits().logit_correction.value_or(1); correction != 1) {
    for (Logits& own : logits) {
      for (float& logit : own.values) logit *= correction;
    }
  }
  return logits;
}

std::vector<Hypothesis> greedy_search(const Engine& engine, Sequences sequences,
                                      std::span<const OutputRules> rules, Meter& meter) {
  std::vector<std::unique_ptr<Search>> searches;
  searches.reserve(sequences.size());
  for (std::size_t row = 0; row < sequences.size(); ++row)
    searches.push_back(start_greedy(engine, std::move(sequences[row]), rules[row], std::nullopt));
  std::vector<Hypothesis> results(searches.size());
  while (true) {
    std::vector<Feed> feeds;
    for (const auto& search : searches) {
      if (search->width() > 0) search->add_feeds(feeds, 0);
    }
    if (feeds.empty()) return results;
    const std::vector<Logits> logits = corrected_pass(engine, feeds, meter);
    for (std::size_t row = 0, fed = 0; row < results.size(); ++row) {
      Search& search = *searches[row];
      if (search.width() == 0) continue;
      search.advance({&feeds[fed], 1}, {&logits[fed], 1});
      ++fed;
      if (search.width() > 0) continue;
      results[row] = static_cast<Hypothesis&&>(search.take_results()[0]);
      meter.advance(1);
    }
  }
}

}  // namespace imf
