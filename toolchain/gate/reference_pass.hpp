// The gate's second pass: what the reference says about a chunk, held against each zip's answers.
#pragma once

#include "engine/engine.hpp"
#include "eval/test_data.hpp"
#include "gate/evidence.hpp"

namespace imf {

struct ReferenceRow {
  Output greedy;
  std::vector<float> greedy_margins;  ///< One for each step, that of the end token included.
  Logits gold_logits;
  std::size_t pass_positions = 0;  ///< How many of those each pass of a plane model has.
};

/// The result is that of plain greedy decoding. `drafts` only save time, as in speculative
/// decoding: one pass confirms as much of each as it can, and decoding goes on from the first
/// disagreement.
std::vector<ReferenceRow> run_reference(const Engine& reference, const Chunk& chunk,
                                        const std::vector<Answer>& drafts, int max_len,
                                        Meter& meter);

/// `rescaling` undoes the factor by which the zip's exporter may have shrunk its logits.
Finding compare(const Answer& answer, const ReferenceRow& row, double rescaling);
/// The part of that for one position's logits.
void add_position(Finding& finding, std::span<const float> expected, std::span<const float> actual,
                  double rescaling);

}  // namespace imf
