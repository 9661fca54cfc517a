// What the gate does differently for each kind of model.
#pragma once

#include <functional>

#include "gate/comparison.hpp"
#include "gate/gate.hpp"

namespace imf {

struct GateMethod {
  /// Each holds a loaded model. `meter` counts the rows of a zip, and nothing of the reference.
  /// `drafts` are another trial's outputs, or empty. They only save time.
  using AskZip = std::function<std::vector<Answer>(const Chunk&, std::span<const Output> drafts,
                                                   Meter& meter)>;
  using AskReference = std::function<std::vector<GreedyRow>(
      const Chunk&, std::span<const Output> drafts, Meter& meter)>;

  AskZip (*load_zip)(const Package& package, Way way, const GateRun& run);
  AskReference (*load_reference)(const GateRun& run);
  Finding (*compare)(const Answer& answer, const GreedyRow& row, const GateRun& run);
};

/// With as many threads as `Model` would give it.
std::shared_ptr<const Engine> load_natively(const Package& package, const GateRun& run);

/// With the gold text fed, and greedily.
GateMethod seq2seq_method();
/// On each pass that both sides were fed alike.
GateMethod plane_method();

}  // namespace imf
