#include "search/letter_search.hpp"

#include <algorithm>
#include <utility>

#include "search/logits.hpp"

namespace imf {
namespace {

/// Another exporter's KV graph may have been traced for one token at a time.
bool takes_many_tokens(const Engine& engine) { return engine.traits().token_cost.has_value(); }

class LetterGreedy final : public Search {
 public:
  LetterGreedy(const Engine& engine, std::unique_ptr<Sequence> sequence, const KeptLetters& text,
               std::optional<Drafter> drafter)
      : engine_(engine), sequence_(std::move(sequence)), text_(text), drafter_(std::move(drafter)) {
    follow();
  }

  void add_feeds(std::vector<Feed>& feeds, double load) override {
    Feed& feed = feeds.emplace_back(Feed{sequence_.get(), text_.feed(takes_many_tokens(engine_))});
    if (drafter_ && text_.tokens().back() != kEndToken)
      drafter_->draft(feed.tokens, SIZE_MAX, load, std::span(text_.tokens()).subspan(followed_));
  }

  void advance(std::span<const Feed> feeds, std::span<const Logits> logits) override {
    const Tokens& fed = feeds[0].tokens;
    const std::size_t start = text_.position();
    for (std::size_t at = 0; at < fed.size() && text_.position() == start + at; ++at) {
      if (at > 0 && fed[at] != text_.tokens()[start + at - 1]) break;
      const std::span<const float> own = logits[0][at];
      const double sum = checked_log_sum_exp(own, engine_);
      if (text_.is_free()) {
        const int best = best_token(own);
        text_.choose(best, own[best] - sum);
      }
      if (text_.position() == start + at) text_.score(own[text_.tokens()[start + at]] - sum);
      if (text_.is_done()) return sequence_.reset();
    }
    sequence_->rewind(text_.position());
    follow();
  }

  [[nodiscard]] std::size_t width() const override { return sequence_ ? 1 : 0; }
  std::vector<Decoded> take_results() override { return {text_.hypothesis()}; }
  [[nodiscard]] std::span<const int> settled() const override {
    return std::span(text_.tokens()).first(text_.settled());
  }

 private:
  void follow() {
    while (drafter_ && followed_ < text_.settled()) drafter_->follow(text_.tokens()[followed_++]);
  }

  const Engine& engine_;
  std::unique_ptr<Sequence> sequence_;
  KeptLetters text_;
  std::optional<Drafter> drafter_;
  std::size_t followed_ = 0;
};

/// Beams advance a character at a time, so that beams which the rule makes equal can merge. They
/// are ranked by the probability of the model's own choices. If inserted letters counted too, a
/// beam could delay that cost with marks that the model never wanted.
class LetterBeam final : public Search {
 public:
  LetterBeam(const Engine& engine, std::unique_ptr<Sequence> sequence, const KeptLetters& text,
             int width)
      : engine_(engine), most_(width) {
    running_.push_back({.text = text, .sequence = std::move(sequence)});
  }

  void add_feeds(std::vector<Feed>& feeds, double /*load*/) override {
    for (const Beam& beam : running_) {
      if (beam.needs_pass())
        feeds.push_back({beam.sequence.get(), beam.text.feed(takes_many_tokens(engine_))});
    }
  }

  void advance(std::span<const Feed> /*feeds*/, std::span<const Logits> logits) override {
    for (auto own = logits.begin(); Beam& beam : running_) {
      if (beam.needs_pass()) read(*own++, beam);
    }
    retire_beams();
    while (!running_.empty() && width() == 0) {
      branch();
      retire_beams();
    }
  }

  [[nodiscard]] std::size_t width() const override {
    return std::ranges::count_if(running_, &Beam::needs_pass);
  }

  std::vector<Decoded> take_results() override {
    std::vector<Decoded> results;
    results.reserve(finished_.size());
    for (const Beam& beam : finished_) results.push_back(beam.text.hypothesis());
    std::ranges::stable_sort(results, std::greater(), &Decoded::score);
    return results;
  }

 private:
  struct Beam {
    KeptLetters text;
    std::unique_ptr<Sequence> sequence;
    double chosen = 0;  ///< The log-probability of the model's choices.
    /// The log-probability of each next token, once the decoder has caught up.
    std::vector<double> choices{};
    bool is_waiting = false;  ///< Waits for other beams to finish their character.

    [[nodiscard]] bool needs_pass() const { return choices.empty(); }
  };

  void read(const Logits& logits, Beam& beam) const {
    for (std::size_t at = 0; at < logits.size(); ++at) {
      const double sum = checked_log_sum_exp(logits[at], engine_);
      if (beam.text.is_free()) {
        for (const float logit : logits[at]) beam.choices.push_back(logit - sum);
      } else {
        beam.text.score(logits[at][beam.text.tokens()[beam.text.position()]] - sum);
      }
    }
  }

  static bool has_text(const std::vector<Beam>& beams, const KeptLetters& text) {
    return std::ranges::any_of(
        beams, [&](const Beam& beam) { return beam.text.tokens() == text.tokens(); });
  }

  void branch() {
    constexpr int kWaits = -1;
    const bool is_new_round = std::ranges::all_of(running_, &Beam::is_waiting);
    std::vector<BeamCandidate> candidates;
    for (std::size_t parent = 0; parent < running_.size(); ++parent) {
      const Beam& beam = running_[parent];
      const bool waits = beam.is_waiting && !is_new_round;
      if (waits) candidates.push_back({beam.chosen, parent, kWaits});
      for (int token = 0; !waits && token < std::ssize(beam.choices); ++token)
        candidates.push_back({beam.chosen + beam.choices[token], parent, token});
    }
    keep_best(candidates, 2 * most_);
    std::vector<Beam> next;
    for (const auto& [chosen, parent, token] : candidates) {
      const Beam& from = running_[parent];
      Beam beam{.text = from.text, .sequence = nullptr, .chosen = chosen};
      if (token == kWaits) {
        beam.choices = from.choices;
      } else {
        beam.text.choose(token, from.choices[token]);
      }
      if (next.size() == most_ || has_text(next, beam.text)) continue;
      beam.is_waiting = beam.text.settled() == beam.text.tokens().size();
      beam.sequence = from.sequence->fork();
      if (token != kWaits) beam.sequence->rewind(beam.text.position());
      next.push_back(std::move(beam));
    }
    running_ = std::move(next);
  }

  void retire_beams() {
    std::vector<Beam> ended = std::exchange(finished_, {}), going;
    for (Beam& beam : running_) (beam.text.is_done() ? ended : going).push_back(std::move(beam));
    std::ranges::stable_sort(ended, std::greater(), &Beam::chosen);
    for (Beam& beam : ended) {
      beam.sequence.reset();
      if (finished_.size() < most_ && !has_text(finished_, beam.text))
        finished_.push_back(std::move(beam));
    }
    running_ = std::move(going);
    if (finished_.size() == most_)
      std::erase_if(running_,
                    [&](const Beam& beam) { return beam.chosen <= finished_.back().chosen; });
  }

  const Engine& engine_;
  std::size_t most_;
  std::vector<Beam> running_, finished_;
};

}  // namespace

std::unique_ptr<Search> start_letter_greedy(const Engine& engine,
                                            std::unique_ptr<Sequence> sequence,
                                            const KeptLetters& text,
                                            std::optional<Drafter> drafter) {
  return std::make_unique<LetterGreedy>(engine, std::move(sequence), text, std::move(drafter));
}

std::unique_ptr<Search> start_letter_beam(const Engine& engine, std::unique_ptr<Sequence> sequence,
                                          const KeptLetters& text, int width) {
  return std::make_unique<LetterBeam>(engine, std::move(sequence), text, width);
}

}  // namespace imf
