// What a pass of the gate adds to a zip's metadata.
#pragma once

#include <vector>

#include "gate/gate.hpp"

namespace imf {

Metadata with_parity(Metadata metadata, const ParityResult& result, const GateReference& reference);

/// These scores, in place of all that imf measured earlier. Any that the result lacks is left out.
Metadata with_scores(Metadata metadata, const ParityResult& result,
                     const std::vector<Score>& scores, const GateRun& run);

}  // namespace imf
