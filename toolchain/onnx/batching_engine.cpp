#include "onnx/batching_engine.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/errors.hpp"

namespace imf {
namespace {

using Rows = std::vector<std::size_t>;

/// The tensors of one call. Nothing changes them, so a fork or a rewind copies none.
struct Batch {
  Tensor source;
  Rows origins;  ///< Which encoded row each row of `source` is.
  std::vector<Tensor> pasts{};
  std::size_t past_length = 0;
};

struct BatchRow final : Sequence {
  std::shared_ptr<const Batch> batch;
  std::size_t row = 0;
  Tokens fed;  ///< The batch's pasts may be longer, after padding or a rewind.

  [[nodiscard]] std::size_t length() const override { return fed.size(); }
  [[nodiscard]] std::unique_ptr<Sequence> fork() const override {
    return std::make_unique<BatchRow>(*this);
  }
  void rewind(std::size_t length) override { fed.resize(length); }
};

BatchRow& row_of(const Feed& feed) { return static_cast<BatchRow&>(*feed.sequence); }

Rows first_rows(std::size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// Copies these rows of a tensor, in that order. Pasts, [rows, heads, positions, d_kv], are also
/// cut to `positions`.
Tensor select_rows(const Tensor& tensor, const Rows& rows,
                   std::optional<std::size_t> positions = {}) {
  Shape shape = shape_of(tensor);
  const std::span<const float> values = floats_of(tensor);
  const std::size_t runs = positions ? shape.at(1) : 1;
  const std::size_t stride = values.size() / shape.at(0) / runs;
  const std::size_t kept =
      positions ? std::min<std::size_t>(stride, *positions * shape.at(3)) : stride;
  shape[0] = std::ssize(rows);
  if (positions) shape[2] = kept / shape[3];
  auto [selected, out] = new_tensor<float>(shape);
  for (const std::size_t row : rows) {
    for (std::size_t run = 0; run < runs; ++run)
      out = std::copy_n(values.data() + (row * runs + run) * stride, kept, out);
  }
  return selected;
}

// Dropping rows copies the source and the KV cache, so a few finished rows stay in the batch.
bool serves_as_it_is(const Batch& batch, Rows rows) {
  std::ranges::sort(rows);
  return 16 * rows.size() > 15 * batch.origins.size() &&
         std::ranges::adjacent_find(rows) == rows.end();
}

/// Gives each sequence a row of its own, in a batch whose pasts end where the sequences do.
void regroup(const std::vector<const Feed*>& feeds, std::size_t past_length) {
  const Batch& old = *row_of(*feeds[0]).batch;
  Rows rows;
  for (const Feed* feed : feeds) rows.push_back(row_of(*feed).row);
  if (old.past_length == past_length && serves_as_it_is(old, rows)) return;

  const auto batch = std::make_shared<Batch>();
  for (const std::size_t row : rows) batch->origins.push_back(old.origins[row]);
  // Beams of one input trade places on most steps, and their source need not move with them.
  batch->source = batch->origins == old.origins ? old.source : select_rows(old.source, rows);
  batch->past_length = past_length;
  for (std::size_t i = 0; past_length > 0 && i < old.pasts.size(); ++i) {
    const bool is_cut = past_length < old.past_length;
    batch->pasts.push_back(
        select_rows(old.pasts[i], rows, is_cut ? std::optional(past_length) : std::nullopt));
  }
  // The old pasts are freed here, before the call makes new ones.
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    row_of(*feeds[i]).batch = batch;
    row_of(*feeds[i]).row = i;
  }
}

}  // namespace

BatchingEngine::BatchingEngine(std::shared_ptr<const EncoderGraph> encoder, DecoderGraph decoder,
                               bool can_batch, std::optional<float> logit_correction)
    : encoder_(std::move(encoder)),
      decoder_(std::move(decoder)),
      traits_{.name = decoder_.session().name(),
              .has_cache = decoder_.has_cache(),
              .can_batch = can_batch,
              .logit_correction = logit_correction,
              .weight_bytes = encoder_->session().graph_bytes() + decoder_.session().graph_bytes(),
              .cache_bytes_per_token = sizeof(float) * decoder_.cache_floats_per_token()} {}

std::size_t BatchingEngine::batch_limit(std::size_t source_length,
                                        std::size_t output_length) const {
  if (!traits_.can_batch) return 1;
  const std::size_t width = encoder_->d_model();
  // A decoder step holds both the old and the new KV cache. The plain decoder holds activations and
  // scores instead.
  const std::size_t per_token = traits_.has_cache
                                    ? 2 * decoder_.cache_floats_per_token()
                                    : 12 * width + 32 * (source_length + output_length);
  return sequences_in_budget(2 * source_length * width + output_length * per_token);
}

Sequences BatchingEngine::encode(std::span<const Tokens> rows, Meter& meter) const {
  const std::size_t together = traits_.can_batch ? rows.size() : 1;
  Sequences sequences;
  for (; !rows.empty(); rows = rows.subspan(together)) {
    BatchRow sequence;
    sequence.batch = std::make_shared<const Batch>(Batch{
        .source = encoder_->run(rows.first(together), meter), .origins = first_rows(together)});
    for (; sequence.row < together; ++sequence.row) sequences.push_back(sequence.fork());
  }
  return sequences;
}

std::vector<Logits> BatchingEngine::decode(std::span<const Feed> feeds, Meter& meter) const {
  std::map<std::tuple<const Batch*, std::size_t, std::size_t>, std::vector<const Feed*>> calls;
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    const BatchRow& sequence = row_of(feeds[i]);
    calls[{sequence.batch.get(), sequence.length(), traits_.can_batch ? 0 : i}].push_back(
        &feeds[i]);
  }
  std::vector<Logits> logits(feeds.size());
  for (const auto& [key, together] : calls) {
    for (auto feed = together.begin(); Logits& own : decode_together(together))
      logits[*feed++ - feeds.data()] = std::move(own);
    meter.tick();
  }
  return logits;
}

std::vector<Logits> BatchingEngine::decode_together(const std::vector<const Feed*>& feeds) const {
  const std::size_t past_length = traits_.has_cache ? feeds[0]->sequence->length() : 0;
  regroup(feeds, past_length);
  const std::shared_ptr<const Batch> before = row_of(*feeds[0]).batch;
  std::vector<Tokens> ids(before->origins.size());
  std::size_t most_new = 0;
  for (const Feed* feed : feeds) {
    const BatchRow& sequence = row_of(*feed);
    Tokens& own = ids[sequence.row];
    if (!traits_.has_cache) own = sequence.fed;
    own.insert(own.end(), feed->tokens.begin(), feed->tokens.end());
    most_new = std::max(most_new, feed->tokens.size());
  }

  DecoderGraph::Result result = decoder_.run(ids, before->source, before->pasts);
  const Shape shape = shape_of(result.logits);
  const std::size_t positions = shape[1], vocab_size = shape[2];
  if (positions < most_new) {
    refuse(traits_.name, "gave logits of shape {} for {} tokens; re-export the model", shape,
           most_new);
  }
  const auto after = std::make_shared<const Batch>(
      Batch{.source = before->source,
            .origins = before->origins,
            .pasts = std::move(result.presents),
            .past_length = traits_.has_cache ? past_length + most_new : 0});
  const std::span<const float> all = floats_of(result.logits);
  std::vector<Logits> logits;
  logits.reserve(feeds.size());
  for (const Feed* feed : feeds) {
    BatchRow& sequence = row_of(*feed);
    const std::span<const float> own = all.subspan(
        ((sequence.row + 1) * positions - most_new) * vocab_size, feed->tokens.size() * vocab_size);
    logits.push_back({.values = {own.begin(), own.end()}, .vocab_size = vocab_size});
    sequence.batch = after;
    sequence.fed.insert(sequence.fed.end(), feed->tokens.begin(), feed->tokens.end());
  }
  return logits;
}

}  // namespace imf
