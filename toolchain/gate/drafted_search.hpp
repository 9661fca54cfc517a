// Greedy decoding for an engine without a KV cache, whose cost would else grow with the square of
// each output.
#pragma once

#include "gate/greedy_rows.hpp"
#include "search/search.hpp"

namespace imf {

/// Speculative decoding: `drafter` guesses each whole output, and `engine` checks that in one pass.
/// Every token is the engine's own choice. Each has a sequence for each row, with nothing fed.
std::vector<GreedyRow> drafted_search(const Engine& engine, const Sequences& own,
                                      const Engine& drafter, const Sequences& of_drafter,
                                      std::span<const OutputRules> rules, Meter& meter);

}  // namespace imf
