#include "gate/zip_pass.hpp"

#include <algorithm>

#include "runtime/logits.hpp"
#include "runtime/search.hpp"
#include "support/errors.hpp"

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
Feeding in_bulk(const DecoderGraph& decoder) {
  return decoder.has_cache() ? Feeding{SIZE_MAX, {512}} : Feeding{2048, {2048}};
}

Feeding in_steps() { return {40, {1, 1, 1, 2}}; }

using Logits = std::vector<float>;  // [tokens, vocab]

/// Teacher forcing on the rows of one encoded batch.
class Forcing {
 public:
  Forcing(std::span<const Record* const> batch, Tensor source, std::int64_t vocab_size,
          Meter& meter)
      : batch_(batch), source_(std::move(source)), vocab_size_(vocab_size), meter_(meter) {}

  std::vector<Logits> logits(const DecoderGraph& decoder, const Feeding& feeding,
                             std::span<const std::size_t> rows) {
    std::vector<Logits> results;
    while (!rows.empty()) {
      std::vector<Tokens> fed;
      for (std::size_t longest = 0; const std::size_t row : rows) {
        Tokens gold = shift_right(encode_text(batch_[row]->target));
        gold.resize(std::min(gold.size(), feeding.limit));
        longest = std::max(longest, gold.size());
        if (!fed.empty() && longest * (fed.size() + 1) > kTokensPerCall) break;
        fed.push_back(std::move(gold));
      }
      std::ranges::move(feed(decoder, feeding, fed, select_rows(source_, rows.first(fed.size()))),
                        std::back_inserter(results));
      rows = rows.subspan(fed.size());
    }
    return results;
  }

  /// Puts the best token at each position into a field of these rows' answers.
  void choose(const DecoderGraph& decoder, const Feeding& feeding,
              std::span<const std::size_t> rows, std::span<Answer> answers,
              Tokens Answer::* field) {
    for (auto row = rows.begin(); const Logits& own : logits(decoder, feeding, rows)) {
      for (std::size_t at = 0; at < own.size(); at += vocab_size_)
        (answers[*row].*field).push_back(best_token(std::span(own).subspan(at, vocab_size_)));
      ++row;
    }
  }

 private:
  std::vector<Logits> feed(const DecoderGraph& decoder, const Feeding& feeding,
                           const std::vector<Tokens>& fed, const Tensor& source) {
    const std::size_t longest = std::ranges::max_element(fed, {}, &Tokens::size)->size();
    std::vector<Logits> results(fed.size());
    DecoderGraph::Result last;
    for (std::size_t start = 0, call = 0; start < longest; ++call) {
      const std::size_t end =
          std::min(start + feeding.pieces[call % feeding.pieces.size()], longest);
      std::vector<Tokens> pieces;
      pieces.reserve(fed.size());
      for (const Tokens& row : fed) {
        const auto at = [&](std::size_t index) {
          return row.begin() + std::min(index, row.size());
        };
        pieces.emplace_back(at(start), at(end));
      }
      last = decoder.run(pieces, source, last.presents);
      for (std::size_t i = 0; i < fed.size(); ++i) {
        const std::span<const float> own = row_of(decoder, last.logits, i, pieces[i].size());
        results[i].insert(results[i].end(), own.begin(), own.end());
      }
      start = end;
      meter_.tick();
    }
    return results;
  }

  [[nodiscard]] std::span<const float> row_of(const DecoderGraph& decoder, const Tensor& logits,
                                              std::size_t row, std::size_t tokens) const {
    const Shape shape = shape_of(logits);
    if (std::cmp_less(shape[1], tokens) || shape[2] != vocab_size_) {
      refuse(decoder.session().name(),
             "gave logits of shape {} for {} tokens, where the checkpoint "
             "has a vocabulary of {}; export it from this checkpoint",
             shape, tokens, vocab_size_);
    }
    const auto own = floats_of(logits).subspan(row * shape[1] * vocab_size_, tokens * vocab_size_);
    if (!std::ranges::all_of(own, [](float logit) { return std::isfinite(logit); }))
      refuse(decoder.session().name(), "gave NaN or infinite logits; re-export the model");
    return own;
  }

  std::span<const Record* const> batch_;
  Tensor source_;
  std::int64_t vocab_size_;
  Meter& meter_;
};

}  // namespace

std::vector<Answer> answer_chunk(const Engine& engine, const Chunk& chunk, int max_len,
                                 std::int64_t vocab_size, Meter& meter) {
  std::size_t longest = 0;
  for (const Record* row : chunk) longest = std::max(longest, row->input.size());
  const std::size_t limit = engine.batch_limit(longest + 1, length_cap(max_len, longest));

  std::vector<Answer> answers(chunk.size());
  for (std::size_t first = 0; first < chunk.size(); first += limit) {
    const auto batch = std::span(chunk).subspan(first, std::min(limit, chunk.size() - first));
    std::vector<Tokens> inputs;
    std::vector<int> caps;
    std::vector<std::size_t> all;
    std::vector<std::size_t> sampled;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      inputs.push_back(encode_text(batch[row]->input));
      caps.push_back(length_cap(max_len, batch[row]->input.size()));
      all.push_back(row);
      if ((first + row) % kSampleStride == 0) sampled.push_back(row);
    }
    const Tensor source = engine.encode(inputs, meter);
    std::vector<Hypothesis> outputs = greedy_search(engine, source, caps, meter);
    const std::span<Answer> own = std::span(answers).subspan(first);
    Forcing forcing(batch, source, vocab_size, meter);
    std::vector<Logits> logits = forcing.logits(engine.decoder(), in_bulk(engine.decoder()), all);
    for (const std::size_t row : all) {
      own[row].greedy = {std::move(outputs[row].tokens), outputs[row].truncated};
      own[row].gold_logits = std::move(logits[row]);
    }
    forcing.choose(engine.plain_decoder(), in_bulk(engine.plain_decoder()), sampled, own,
                   &Answer::plain_choices);
    if (engine.decoder().has_cache())
      forcing.choose(engine.decoder(), in_steps(), sampled, own, &Answer::stepped_choices);
  }
  return answers;
}

}  // namespace imf
