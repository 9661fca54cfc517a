// A zip's graphs, loaded: the encoder, and one call of a decoder.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "format/tokens.hpp"
#include "imf/model.hpp"
#include "package/package.hpp"
#include "runtime/session.hpp"

namespace imf {

/// Either decoder graph. The plain one is a decoder with no pasts.
class DecoderGraph {
 public:
  explicit DecoderGraph(Session session);

  struct Result {
    Tensor logits;  ///< [batch, seq, vocab]
    std::vector<Tensor> presents;
  };

  [[nodiscard]] const Session& session() const { return session_; }
  [[nodiscard]] bool has_cache() const { return !past_inputs_.empty(); }
  /// The floats that the cache gains with each token of a row.
  [[nodiscard]] std::int64_t cache_floats_per_token() const;

  /// Shorter rows of `ids` are padded at the end. Empty `pasts` start from position 0.
  [[nodiscard]] Result run(std::span<const Tokens> ids, const Tensor& source,
                           const std::vector<Tensor>& pasts) const;

 private:
  Session session_;
  std::size_t ids_input_ = 0, source_input_ = 0, logits_output_ = 0;
  std::vector<std::size_t> past_inputs_, present_outputs_;
  std::vector<Shape> past_shapes_;  // Only heads and d_kv are known.
};

/// Safe on any number of threads.
class Engine {
 public:
  /// Verifies every graph's digest. `keep_plain` also loads decoder.onnx beside a KV decoder.
  Engine(const Package& package, const ModelOptions& options, bool keep_plain = false);

  [[nodiscard]] const DecoderGraph& decoder() const { return decoders_.front(); }
  [[nodiscard]] const DecoderGraph& plain_decoder() const { return decoders_.back(); }
  /// Whether rows can share a batch without changing each other. Other exporters' graphs have no
  /// padding mask.
  [[nodiscard]] bool can_batch() const { return can_batch_; }

  /// What turns the decoder's logits into the checkpoint's. Empty if nothing shows it.
  [[nodiscard]] std::optional<float> logit_correction() const { return logit_correction_; }

  /// [rows, longest, d_model]. Only one row unless `can_batch`.
  [[nodiscard]] Tensor encode(std::span<const Tokens> rows, Meter& meter) const;

  /// How many sequences fit the memory budget at these lengths.
  [[nodiscard]] std::size_t batch_limit(std::size_t source_length, std::size_t output_length) const;

 private:
  [[nodiscard]] Tensor encode_together(std::span<const Tokens> rows) const;

  std::optional<Session> encoder_;
  std::vector<DecoderGraph> decoders_;
  bool can_batch_ = false;
  std::optional<float> logit_correction_;
};

/// The given rows of a tensor, in that order.
Tensor select_rows(const Tensor& tensor, std::span<const std::size_t> rows);

}  // namespace imf
