// What a zip's metadata gains when the zip passes the gate.
#pragma once

#include <vector>

#include "gate/gate.hpp"

namespace imf {

Metadata with_parity(Metadata metadata, const ParityResult& result, const GateReference& reference);

/// Puts these scores in place of all that imf measured earlier. A score that the result lacks is
/// left out.
Metadata with_scores(Metadata metadata, const ParityResult& result,
                     const std::vector<Score>& scores, const GateRun& run);

}  // namespace imf
