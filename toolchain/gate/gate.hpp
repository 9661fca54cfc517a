// Running the gate on a set of zips, which share one run of the reference.
#pragma once

#include <vector>

#include "gate/gate_reference.hpp"
#include "gate/verdict.hpp"
#include "package/package.hpp"

namespace imf {

struct Candidate {
  const Package* package = nullptr;
  fs::path name;  ///< The zip's final path, which it may not have yet.
};

/// The cap that the options give, with the default settled by the data.
int gate_cap(const GateOptions& options, const TestData& data);

struct GateRun {
  const GateReference& reference;
  const TestData& data;
  const GateOptions& options;
  int threads = 0;
  const Progress& progress;
  bool is_read_only = false;  ///< Nothing beside the zips is changed.
  int max_len = gate_cap(options, data);
};

/// Changes no zip. Writes the HTML report if the options ask for one.
std::vector<ParityResult> run_gate(const std::vector<Candidate>& candidates, const GateRun& run);

/// Throws UsageError unless `index` is from 1 to `count`, and `count` is at most 10,000.
void check_shard(Shard shard);
/// Stores the findings on one shard of the rows, for `run_gate` to use.
std::vector<StoredShare> store_share(const std::vector<Candidate>& candidates, const GateRun& run,
                                     Shard shard);

}  // namespace imf
