#include "gate/forced_batch.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace imf {

void require_vocabulary(const std::string& zip, std::size_t own, std::size_t of_reference) {
  if (own == of_reference) return;
  refuse(zip,
         "gave logits for {} ids, where the reference has a vocabulary of {}; export it from the "
         "same weights",
         own, of_reference);
}

void require_sound(const Logits& logits, const std::string& zip, std::size_t vocab_size) {
  if (vocab_size > 0) require_vocabulary(zip, logits.vocab_size, vocab_size);
  if (!std::ranges::all_of(logits.values, [](float logit) { return std::isfinite(logit); }))
    refuse(zip, "gave NaN or infinite logits; re-export the model");
}

// A call's memory grows with the square of its tokens, and only a KV cache lets a text be fed in
// pieces.
Feeding in_bulk(const Engine& engine) {
  return engine.traits().has_cache ? Feeding{SIZE_MAX, {512}} : Feeding{2048, {2048}};
}

Feeding in_strides(std::size_t length) {
  constexpr std::size_t kStride = 16;
  Feeding feeding{length, {}};
  for (std::size_t step = (length - 1) % kStride, fed = 0; step < length; step += kStride) {
    if (step > fed) feeding.pieces.push_back(step - fed);
    feeding.pieces.push_back(1);
    fed = step + 1;
  }
  return feeding;
}

Sequences ForcedBatch::fresh(std::span<const std::size_t> rows) const {
  Sequences sequences;
  for (const std::size_t row : rows) sequences.push_back(encoded_[row]->fork());
  return sequences;
}

std::vector<Logits> ForcedBatch::logits(const Engine& engine, const Feeding& feeding,
                                        std::span<const std::size_t> rows,
                                        std::span<const Tokens> fed) {
  constexpr std::size_t kTokensPerCall = 1024;
  std::vector<Logits> results;
  while (!rows.empty()) {
    std::vector<Tokens> texts;
    for (std::size_t longest = 0; const std::size_t row : rows) {
      const std::size_t length = std::min(fed[row].size(), feeding.limit);
      longest = std::max(longest, length);
      if (!texts.empty() && longest * (texts.size() + 1) > kTokensPerCall) break;
      texts.emplace_back(fed[row].begin(), fed[row].begin() + length);
    }
    std::ranges::move(feed(engine, feeding, texts, fresh(rows.first(texts.size()))),
                      std::back_inserter(results));
    rows = rows.subspan(texts.size());
  }
  return results;
}

std::vector<Logits> ForcedBatch::feed(const Engine& engine, const Feeding& feeding,
                                      const std::vector<Tokens>& texts, Sequences sequences) {
  std::vector<Logits> results(texts.size(), Logits());
  for (std::size_t start = 0, call = 0;; ++call) {
    const std::size_t end = start + feeding.pieces[call % feeding.pieces.size()];
    std::vector<Feed> feeds;
    std::vector<Logits*> destinations;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (texts[i].size() <= start) {
        sequences[i].reset();
        continue;
      }
      feeds.push_back(
          {sequences[i].get(),
           {texts[i].begin() + start, texts[i].begin() + std::min(end, texts[i].size())}});
      destinations.push_back(&results[i]);
    }
    if (feeds.empty()) return results;
    for (auto destination = destinations.begin();
         const Logits& own : engine.decode(feeds, meter_)) {
      require_sound(own, engine.traits().name, vocab_size_);
      (*destination)->vocab_size = own.vocab_size;
      std::ranges::copy(own.values, std::back_inserter((*destination++)->values));
    }
    start = end;
  }
}

}  // namespace imf
