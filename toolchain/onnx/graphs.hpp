// One call of a zip's encoder or decoder graph, on a padded batch.
#pragma once

#include <span>
#include <vector>

#include "base/meter.hpp"
#include "onnx/session.hpp"
#include "t5/tokens.hpp"

namespace imf {

class EncoderGraph {
 public:
  explicit EncoderGraph(Session session);

  [[nodiscard]] const Session& session() const { return session_; }
  [[nodiscard]] std::int64_t d_model() const { return session_.outputs().at(0).shape.at(2); }
  /// Returns [rows, longest, d_model]. Several rows need a graph that masks its padding.
  [[nodiscard]] Tensor run(std::span<const Tokens> rows, Meter& meter) const;

 private:
  [[nodiscard]] Tensor run_together(std::span<const Tokens> rows) const;

  Session session_;
};

/// Either decoder graph. The plain one is a decoder with no pasts (KV cache).
class DecoderGraph {
 public:
  explicit DecoderGraph(Session session);

  struct Result {
    Tensor logits;  ///< [batch, seq, vocab]
    std::vector<Tensor> presents;
  };

  [[nodiscard]] const Session& session() const { return session_; }
  [[nodiscard]] bool has_cache() const { return !past_inputs_.empty(); }
  /// The number of floats that the KV cache gains with each token of a row.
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

}  // namespace imf
