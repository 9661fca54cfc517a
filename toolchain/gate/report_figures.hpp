// The gate's figures, as a table that marks each figure that misses its limit.
#pragma once

#include "gate/gate.hpp"
#include "report/page.hpp"

namespace imf {

/// `names` are those of the verdicts' zips.
std::string gate_figures(const std::vector<Verdict>& verdicts, const Cells& names,
                         const GateRun& run);

}  // namespace imf
