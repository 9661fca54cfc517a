#include "gate/zip_pass.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "gate/drafted_search.hpp"
#include "search/logits.hpp"
#include "search/search.hpp"

namespace imf {
namespace {

// Every so many rows of a chunk also go through decoder.onnx, and step by step through the pasts.
constexpr std::size_t kSampleStride = 8;
constexpr std::size_t kTokensPerCall = 1024;

/// How a gold text is fed.
struct Feeding {
  std::size_t limit;                ///< Only its first tokens.
  std::vector<std::size_t> pieces;  ///< The tokens for each call, over and over.
};

// A call's memory grows with the square of its tokens, and only a cache lets a text be cut up.
Feeding in_bulk(const Engine& engine) {
  return engine.traits().has_cache ? Feeding{SIZE_MAX, {512}} : Feeding{2048, {2048}};
}

Feeding in_steps() { return {40, {1, 1, 1, 2}}; }

/// Teacher forcing on the rows of one encoded batch.
class Forcing {
 public:
  Forcing(std::span<const Record* const> batch, Sequences encoded, std::size_t vocab_size,
          Meter& meter)
      : batch_(batch), encoded_(std::move(encoded)), vocab_size_(vocab_size), meter_(meter) {}

  /// These rows' sequences, with nothing fed.
  [[nodiscard]] Sequences fresh(std::span<const std::size_t> rows) const {
    Sequences sequences;
    for (const std::size_t row : rows) sequences.push_back(encoded_[row]->fork());
    return sequences;
  }

  std::vector<Logits> logits(const Engine& engine, const Feeding& feeding,
                             std::span<const std::size_t> rows) {
    std::vector<Logits> results;
    while (!rows.empty()) {
      std::vector<Tokens> fed;
      for (std::size_t longest = 0; const std::size_t row : rows) {
        Tokens gold = shift_right(tokenize(batch_[row]->targets[0]));
        gold.resize(std::min(gold.size(), feeding.limit));
        longest = std::max(longest, gold.size());
        if (!fed.empty() && longest * (fed.size() + 1) > kTokensPerCall) break;
        fed.push_back(std::move(gold));
      }
      std::ranges::move(feed(engine, feeding, fed, fresh(rows.first(fed.size()))),
                        std::back_inserter(results));
      rows = rows.subspan(fed.size());
    }
    return results;
  }

  /// Puts the best token at each position into a field of these rows' answers.
  void choose(const Engine& engine, const Feeding& feeding, std::span<const std::size_t> rows,
              std::span<Answer> answers, Tokens Answer::* field) {
    for (auto row = rows.begin(); const Logits& own : logits(engine, feeding, rows)) {
      for (std::size_t at = 0; at < own.size(); ++at)
        (answers[*row].*field).push_back(best_token(own[at]));
      ++row;
    }
  }

 private:
  std::vector<Logits> feed(const Engine& engine, const Feeding& feeding,
                           const std::vector<Tokens>& gold, Sequences sequences) {
    std::vector<Logits> results(gold.size(), Logits());
    for (std::size_t start = 0, call = 0;; ++call) {
      const std::size_t end = start + feeding.pieces[call % feeding.pieces.size()];
      std::vector<Feed> feeds;
      std::vector<Logits*> destinations;
      for (std::size_t i = 0; i < gold.size(); ++i) {
        if (gold[i].size() <= start) {
          sequences[i].reset();
          continue;
        }
        feeds.push_back(
            {sequences[i].get(),
             {gold[i].begin() + start, gold[i].begin() + std::min(end, gold[i].size())}});
        destinations.push_back(&results[i]);
      }
      if (feeds.empty()) return results;
      for (auto destination = destinations.begin();
           const Logits& own : engine.decode(feeds, meter_)) {
        require_sound(own, engine.traits().name);
        (*destination)->vocab_size = own.vocab_size;
        std::ranges::copy(own.values, std::back_inserter((*destination++)->values));
      }
      start = end;
    }
  }

  void require_sound(const Logits& logits, const std::string& name) const {
    if (vocab_size_ > 0) require_vocabulary(name, logits.vocab_size, vocab_size_);
    if (!std::ranges::all_of(logits.values, [](float logit) { return std::isfinite(logit); }))
      refuse(name, "gave NaN or infinite logits; re-export the model");
  }

  std::span<const Record* const> batch_;
  Sequences encoded_;
  std::size_t vocab_size_;
  Meter& meter_;
};

}  // namespace

void require_vocabulary(const std::string& zip, std::size_t own, std::size_t of_reference) {
  if (own == of_reference) return;
  refuse(zip,
         "gave logits for {} ids, where the reference has a vocabulary of {}; export it from the "
         "same weights",
         own, of_reference);
}

std::vector<Answer> answer_chunk(const Engine& engine, const Engine* plain, const Engine* drafter,
                                 const Chunk& chunk, int max_len, std::int64_t vocab_size,
                                 Meter& meter) {
  std::size_t longest = 0;
  for (const Record* row : chunk) longest = std::max(longest, row->input.size());
  const std::size_t limit = engine.batch_limit(longest + 1, length_cap(max_len, longest));

  std::vector<Answer> answers(chunk.size());
  for (std::size_t first = 0; first < chunk.size(); first += limit) {
    const auto batch = std::span(chunk).subspan(first, std::min(limit, chunk.size() - first));
    std::vector<Tokens> inputs;
    std::vector<OutputRules> rules;
    std::vector<std::size_t> all;
    std::vector<std::size_t> sampled;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      inputs.push_back(tokenize(batch[row]->input));
      rules.push_back({.cap = length_cap(max_len, batch[row]->input.size())});
      all.push_back(row);
      if ((first + row) % kSampleStride == 0) sampled.push_back(row);
    }
    Forcing forcing(batch, engine.encode(inputs, meter), vocab_size, meter);
    std::vector<Output> outputs;
    if (drafter != nullptr) {
      outputs = drafted_search(engine, forcing.fresh(all), *drafter, drafter->encode(inputs, meter),
                               rules, meter);
    } else {
      for (Hypothesis& found : greedy_search(engine, forcing.fresh(all), rules, meter))
        outputs.push_back({std::move(found.tokens), found.truncated});
    }
    const std::span<Answer> own = std::span(answers).subspan(first);
    std::vector<Logits> logits = forcing.logits(engine, in_bulk(engine), all);
    for (const std::size_t row : all) {
      own[row].greedy = std::move(outputs[row]);
      own[row].vocab_size = logits[row].vocab_size;
      own[row].logit_correction = engine.traits().logit_correction.value_or(1);
      own[row].gold_logits = std::move(logits[row].values);
    }
    if (plain == nullptr) continue;
    forcing.choose(*plain, in_bulk(*plain), sampled, own, &Answer::plain_choices);
    if (engine.traits().has_cache)
      forcing.choose(engine, in_steps(), sampled, own, &Answer::stepped_choices);
  }
  return answers;
}

}  // namespace imf
