// Ragged sequences on graphs that take only padded batches with one past length.
#pragma once

#include "engine/engine.hpp"
#include "onnx/graphs.hpp"

namespace imf {

/// Sequences share a call of the graph if they were encoded together, and have been fed in step.
class BatchingEngine final : public Engine {
 public:
  BatchingEngine(std::shared_ptr<const EncoderGraph> encoder, DecoderGraph decoder, bool can_batch,
                 std::optional<float> logit_correction);

  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }
  [[nodiscard]] std::size_t batch_limit(std::size_t source_length,
                                        std::size_t output_length) const override;
  [[nodiscard]] Sequences encode(std::span<const Tokens> rows, Meter& meter) const override;
  [[nodiscard]] std::vector<Logits> decode(std::span<const Feed> feeds,
                                           Meter& meter) const override;

 private:
  [[nodiscard]] std::vector<Logits> decode_together(const std::vector<const Feed*>& feeds) const;

  std::shared_ptr<const EncoderGraph> encoder_;
  DecoderGraph decoder_;
  EngineTraits traits_;
};

}  // namespace imf
