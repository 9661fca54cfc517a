// Greedy and beam search over one batch.
#pragma once

#include <span>
#include <vector>

#include "engine/engine.hpp"
#include "imf/model.hpp"

namespace imf {

/// The encoder's memory grows with the square of this.
inline constexpr std::size_t kMaxInputBytes = 4096;

/// The cap on output tokens for an input of this many bytes. Throws UsageError for a bad `max_len`.
int length_cap(int max_len, std::size_t input_bytes);

/// `caps` has one entry for each sequence, and none has been fed. `meter` counts finished rows.
std::vector<Hypothesis> greedy_search(const Engine& engine, Sequences sequences,
                                      std::span<const int> caps, Meter& meter);

/// As transformers' `generate` with its defaults: length_penalty 1, and no early stopping.
/// Returns up to `width` hypotheses for each row, best first.
std::vector<std::vector<Hypothesis>> beam_search(const Engine& engine, Sequences sequences,
                                                 std::span<const int> caps, int width,
                                                 Meter& meter);

}  // namespace imf
