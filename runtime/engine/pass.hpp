// T5's equations, on the rows of any number of sequences at once, with no padding.
#pragma once

#include "engine/operations.hpp"
#include "engine/weights.hpp"
#include "t5/tokens.hpp"

namespace imf::native {

/// The encoder's layers reuse this cache in turn, so it is small, and can stay in floats.
inline Cache encoder_cache(const Config& config) {
  return {static_cast<std::size_t>(config.num_heads),
          {.d_kv = static_cast<std::size_t>(config.d_kv), .is_compact = false}};
}

/// One forward pass. The rows that it returns are valid until the workspace is used again.
class Pass {
 public:
  Pass(const Weights& weights, Operations operations, Workspace& workspace)
      : weights_(weights), config_(weights.config), ops_(operations), workspace_(workspace) {}

  /// Returns the encoder's output. `tokens` has each span's tokens in turn. Each span's cache needs
  /// room for only one layer.
  Rows encode(const Tokens& tokens, std::span<const Span> spans);
  /// Fills each span's cache with the keys and values that the decoder's layers read in `encoded`.
  void project_source(const Rows& encoded, std::span<const Span> sources);
  /// Returns the logits. `own` and `sources` cover the same rows.
  Rows decode(const Tokens& tokens, std::span<const Span> own, std::span<const Span> sources);
  /// A classifier's logits for the `wanted` rows, of which there is at least one, in rising order.
  Rows classify(const Tokens& tokens, const Tokens& planes, std::span<const Span> spans,
                std::span<const std::size_t> wanted);

 private:
  Rows embed(const StackWeights& stack, const Tokens& tokens);
  /// Runs a stack in place. Only the decoder has `sources`. If `wanted` is given, only those rows
  /// are returned.
  Rows stack(const StackWeights& stack, Rows x, std::span<const Span> own,
             std::span<const Span> sources, std::span<const std::size_t> wanted = {});
  void self_attention(const SelfAttentionWeights& layer, const Rows& x, std::span<const Span> spans,
                      const Heads& heads);
  void cross_attention(const CrossAttentionWeights& layer, const Rows& x,
                       std::span<const Span> sources, const Heads& heads);
  void add_context(const Rows& queries, std::span<const Span> spans, const Heads& heads,
                   const Matrix& projection, const Rows& x);
  void feed_forward(const FeedForwardWeights& layer, const Rows& x);

  Operand normed(const Rows& x, const Gains& norm, const Matrix& reader);
  Rows linear(const Operand& x, const Matrix& matrix, Buffer& memory);
  [[nodiscard]] Heads heads_of(std::size_t layer) const;

  const Weights& weights_;
  const Config& config_;
  Operations ops_;
  Workspace& workspace_;
};

}  // namespace imf::native
