// Greedy decoding for an engine without a KV cache, whose cost would otherwise grow with the square
// of each output.
#pragma once

#include "gate/greedy_rows.hpp"
#include "search/search.hpp"

namespace imf {

/// Speculative decoding: `drafter` guesses each whole output, and `engine` verifies the draft in
/// one forward pass. Every token is the engine's own choice. `own` and `of_drafter` each have a
/// sequence for each row, with nothing fed.
std::vector<GreedyRow> drafted_search(const Engine& engine, const Sequences& own,
                                      const Engine& drafter, const Sequences& of_drafter,
                                      std::span<const OutputRules> rules, Meter& meter);

}  // namespace imf
