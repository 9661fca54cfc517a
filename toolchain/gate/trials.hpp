// Running every zip, and then the reference, on some of the chunks. The findings are left on disk.
#pragma once

#include <optional>
#include <vector>

#include "gate/gate.hpp"
#include "gate/spool.hpp"

namespace imf {

/// One way to run one zip.
struct Trial {
  const Candidate* candidate = nullptr;
  Way way = Way::as_declared;
  ParityResult result;  ///< With what is known before any figure.
  std::optional<Spool> spool;
  bool runs = true;  ///< If so, its spool has the findings of each chunk that was asked for.
};

/// `wanted` are indices of `chunks`. What the spools already hold is not done again.
std::vector<Trial> run_trials(const std::vector<Candidate>& candidates, const GateRun& run,
                              const std::vector<Chunk>& chunks,
                              const std::vector<std::size_t>& wanted, SpoolUse use);

}  // namespace imf
