#pragma once

#include <string>
#include <vector>

#include "gate/gate.hpp"

namespace imf {

/// There is a verdict for each candidate.
std::string html_report(const std::vector<Candidate>& candidates,
                        const std::vector<Verdict>& verdicts, const GateRun& run);

}  // namespace imf
