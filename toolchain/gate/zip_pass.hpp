// The gate's first phase: what a zip says about a chunk. `vocab_size` is the reference's, or 0 if
// it is not known yet, and `meter` counts rows.
#pragma once

#include "engine/engine.hpp"
#include "eval/test_data.hpp"
#include "gate/evidence.hpp"

namespace imf {

/// The native engine has one decoder, and gives the same logits however it is fed.
std::vector<Answer> answer_natively(const Engine& engine, const Chunk& chunk, int max_len,
                                    std::size_t vocab_size, Meter& meter);

struct GatedGraphs {
  std::shared_ptr<const Engine> chosen;
  std::shared_ptr<const Engine> plain;    ///< decoder.onnx, on the sequences that `chosen` encodes.
  std::shared_ptr<const Engine> drafter;  ///< Optional; speeds up a graph without a KV cache.
};

/// `drafts` may be empty, and change no answer. They are only for graphs in floats.
std::vector<Answer> answer_on_graphs(const GatedGraphs& graphs, const Chunk& chunk,
                                     std::span<const Output> drafts, int max_len,
                                     std::size_t vocab_size, Meter& meter);

}  // namespace imf
