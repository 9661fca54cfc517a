// A ragged engine with no weights, whose answers are known and whose passes can be watched.
#pragma once

#include <cmath>
#include <functional>
#include <numeric>

#include "engine/engine.hpp"

namespace imf {

class ScriptedEngine final : public Engine {
 public:
  using Script = std::function<std::string(const std::string&)>;

  explicit ScriptedEngine(Script script, bool is_ragged = true) : script_(std::move(script)) {
    if (!is_ragged) traits_.token_cost.reset();
  }

  /// As a model of ByT5's size.
  void wait_for_memory() {
    traits_.token_cost = 0.15;
    traits_.waits_for_memory = true;
  }

  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }
  [[nodiscard]] std::size_t batch_limit(std::size_t source, std::size_t /*output*/) const override {
    return source > 100 ? 2 : 256;
  }

  [[nodiscard]] Sequences encode(std::span<const Tokens> rows, Meter& /*meter*/) const override {
    Sequences sequences;
    for (const Tokens& row : rows) {
      auto own = std::make_unique<Own>();
      own->answer = tokenize(script_(detokenize(std::span(row).first(row.size() - 1))));
      sequences.push_back(std::move(own));
    }
    return sequences;
  }

  /// Every token fed so far shows in the logits. In place of '!' they are NaN.
  [[nodiscard]] std::vector<Logits> decode(std::span<const Feed> feeds,
                                           Meter& meter) const override {
    if (before_pass) before_pass(feeds);
    meter.tick();
    passes.push_back(feeds.size());
    std::vector<Logits> logits;
    for (const Feed& feed : feeds) {
      auto& own = static_cast<Own&>(*feed.sequence);
      Logits& all = logits.emplace_back(Logits{.values = {}, .vocab_size = kByteVocabulary});
      for (const int token : feed.tokens) {
        const int next = own.answer[std::min(own.fed.size(), own.answer.size() - 1)];
        own.fed.push_back(token);
        const auto lead =
            static_cast<float>(std::accumulate(own.fed.begin(), own.fed.end(), 0) % 97);
        all.values.resize(all.values.size() + kByteVocabulary);
        all.values.end()[next - kByteVocabulary] =
            next == kFirstByteToken + '!' ? NAN : certainty + lead / 50;
      }
      longest = std::max(longest, own.fed.size());
      tokens += feed.tokens.size();
    }
    if (after_pass) after_pass();
    return logits;
  }

  std::function<void(std::span<const Feed>)> before_pass;
  std::function<void()> after_pass;
  float certainty = 5;                      ///< About how far the script's token leads the others.
  mutable std::vector<std::size_t> passes;  ///< The number of sequences in each.
  mutable std::size_t longest = 0, tokens = 0;

 private:
  struct Own final : Sequence {
    [[nodiscard]] std::size_t length() const override { return fed.size(); }
    [[nodiscard]] std::unique_ptr<Sequence> fork() const override {
      return std::make_unique<Own>(*this);
    }
    void rewind(std::size_t length) override { fed.resize(length); }

    Tokens answer, fed;
  };

  Script script_;
  EngineTraits traits_{.name = "script", .token_cost = 0.01};
};

}  // namespace imf
