#include "gate/zip_pass.hpp"

#include <algorithm>

#include "base/logits.hpp"
#include "runtime/search.hpp"

namespace imf {
namespace {

// Every so many rows of a chunk also go through decoder.onnx.
constexpr std::size_t kPlainStride = 8;
constexpr std::size_t kForcedTokens = 1024;

/// Feeds the gold text of `rows` in one call per few rows, and returns their logits.
std::vector<std::vector<float>> force_gold(const DecoderGraph& decoder, const Tensor& source,
                                           std::span<const Record* const> batch,
                                           std::span<const std::size_t> rows,
                                           std::int64_t vocab_size, Meter& meter) {
  std::vector<std::vector<float>> results;
  while (!rows.empty()) {
    std::vector<Tokens> fed;
    for (std::size_t longest = 0; const std::size_t row : rows) {
      longest = std::max(longest, batch[row]->target.size() + 1);
      if (!fed.empty() && longest * (fed.size() + 1) > kForcedTokens) break;
      fed.push_back(shift_right(encode_text(batch[row]->target)));
    }
    const Tensor logits = decoder.run(fed, select_rows(source, rows.first(fed.size())), {}).logits;
    const Shape shape = shape_of(logits);
    for (std::size_t i = 0; i < fed.size(); ++i) {
      if (shape[1] < std::ssize(fed[i]) || shape[2] != vocab_size) {
        refuse(decoder.session().name(),
               "gave logits of shape {} for {} tokens, where the checkpoint "
               "has a vocabulary of {}; export it from this checkpoint",
               shape, fed[i].size(), vocab_size);
      }
      const auto own =
          floats_of(logits).subspan(i * shape[1] * vocab_size, fed[i].size() * vocab_size);
      if (!std::ranges::all_of(own, [](float logit) { return std::isfinite(logit); })) {
        refuse(decoder.session().name(), "gave NaN or infinite logits; re-export the model");
      }
      results.emplace_back(own.begin(), own.end());
    }
    rows = rows.subspan(fed.size());
    meter.tick();
  }
  return results;
}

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
      if ((first + row) % kPlainStride == 0) sampled.push_back(row);
    }
    const Tensor source = engine.encode(inputs, meter);
    std::vector<Hypothesis> outputs = greedy_search(engine, source, caps, meter);
    auto logits = force_gold(engine.decoder(), source, batch, all, vocab_size, meter);
    for (const std::size_t row : all) {
      answers[first + row].greedy = {std::move(outputs[row].tokens), outputs[row].truncated};
      answers[first + row].gold_logits = std::move(logits[row]);
    }
    logits = force_gold(engine.plain_decoder(), source, batch, sampled, vocab_size, meter);
    for (std::size_t i = 0; i < sampled.size(); ++i) {
      for (std::size_t at = 0; at < logits[i].size(); at += vocab_size) {
        answers[first + sampled[i]].plain_choices.push_back(
            best_token(std::span(logits[i]).subspan(at, vocab_size)));
      }
    }
  }
  return answers;
}

}  // namespace imf
