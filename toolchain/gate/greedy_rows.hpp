// Greedy decoding and teacher forcing of a chunk, on an engine that takes rows of any lengths.
#pragma once

#include "engine/engine.hpp"
#include "eval/test_data.hpp"
#include "gate/evidence.hpp"

namespace imf {

struct GreedyRow {
  Output greedy;
  std::vector<float> greedy_margins;  ///< One for each step, that of the end token included.
  Logits gold_logits;
  /// The positions of `gold_logits` in each pass of a plane model.
  std::size_t pass_positions = 0;
};

/// The result is that of plain greedy decoding; `drafts`, which may be empty, only save time by
/// speculative decoding. The forward pass over the gold text confirms as much of the output as it
/// can, and the next confirms as much of a draft. After a disagreement, short runs of draft tokens
/// come from the place in either text that fits the output best.
std::vector<GreedyRow> greedy_rows(const Engine& engine, const Chunk& chunk,
                                   std::span<const Output> drafts, int max_len, Meter& meter);

/// Takes greedy steps from position `first` of a forward pass, for as long as the tokens that were
/// fed are the ones that the engine would have chosen. Returns whether the output has ended.
bool follow(const Engine& engine, const Logits& logits, const Tokens& fed, std::size_t first,
            int cap, GreedyRow& row);

std::vector<Tokens> inputs_of(std::span<const Record* const> rows);
/// Returns the tokens to feed to get the logits that chose each token of an output, and its end.
Tokens tokens_to_confirm(const Output& output);
/// The best logit minus the second.
float margin_of(std::span<const float> logits);

}  // namespace imf
