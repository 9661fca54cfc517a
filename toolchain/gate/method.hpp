// What the gate does differently for each kind of model.
#pragma once

#include <functional>

#include "gate/comparison.hpp"
#include "gate/gate.hpp"

namespace imf {

struct GateMethod {
  /// Each callback holds a loaded model. `meter` counts a zip's rows, but not the reference's.
  /// `drafts` are another trial's outputs, or empty. They only save time.
  using AskZip = std::function<std::vector<Answer>(const Chunk&, std::span<const Output> drafts,
                                                   Meter& meter)>;
  using AskReference = std::function<std::vector<GreedyRow>(
      const Chunk&, std::span<const Output> drafts, Meter& meter)>;

  AskZip (*load_zip)(const Package& package, Way way, const GateRun& run);
  AskReference (*load_reference)(const GateRun& run);
  Finding (*compare)(const Answer& answer, const GreedyRow& row, const GateRun& run);
};

/// Loads the zip with as many threads as `Model` would give it.
std::shared_ptr<const Engine> load_natively(const Package& package, const GateRun& run);

/// Compares under teacher forcing, and under greedy decoding.
GateMethod seq2seq_method();
/// Compares each pass in which both sides were fed the same classes.
GateMethod plane_method();

}  // namespace imf
