// The gate's first pass: what a zip says about a chunk.
#pragma once

#include "gate/evidence.hpp"
#include "gate/test_data.hpp"
#include "runtime/engine.hpp"

namespace imf {

/// `meter` counts rows.
std::vector<Answer> answer_chunk(const Engine& engine, const Chunk& chunk, int max_len,
                                 std::int64_t vocab_size, Meter& meter);

}  // namespace imf
