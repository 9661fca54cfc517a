// The gate's first pass: what a zip says about a chunk.
#pragma once

#include "engine/engine.hpp"
#include "eval/test_data.hpp"
#include "gate/evidence.hpp"

namespace imf {

/// Throws unless the zip's logits are for as many ids as the reference's.
void require_vocabulary(const std::string& zip, std::size_t own, std::size_t of_reference);

/// `vocab_size` is the reference's, or 0 if that is not known yet.
/// `drafter` may be null. It speeds up an engine without a cache, and changes no answer.
/// `plain` runs decoder.onnx on the sequences that `engine` encodes. It is null for the native
/// engine, which has one decoder, and gives the same logits however it is fed. `meter` counts rows.
std::vector<Answer> answer_chunk(const Engine& engine, const Engine* plain, const Engine* drafter,
                                 const Chunk& chunk, int max_len, std::int64_t vocab_size,
                                 Meter& meter);

}  // namespace imf
