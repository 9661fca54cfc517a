// Running the gate on a set of zips, which share one pass of the reference.
#pragma once

#include <vector>

#include "gate/verdict.hpp"
#include "package/package.hpp"
#include "t5/weight_source.hpp"

namespace imf {

struct Candidate {
  const Package* package = nullptr;
  fs::path name;  ///< The zip's final path, which it may not have yet.
};

struct GateRun {
  const WeightSource& weights;
  const std::string& weights_digest;
  const TestData& data;
  const GateOptions& options;
  int threads = 0;
  const Progress& progress;
};

/// Changes no zip. Writes the HTML report if the options ask for one.
std::vector<ParityResult> run_gate(const std::vector<Candidate>& candidates, const GateRun& run);

/// The metadata with the result's `parity` record in it.
Metadata with_parity(Metadata metadata, const ParityResult& result);

}  // namespace imf
