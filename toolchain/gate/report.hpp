#pragma once

#include <string>
#include <vector>

#include "gate/gate_reference.hpp"
#include "gate/verdict.hpp"

namespace imf {

std::string html_report(const std::vector<Verdict>& verdicts, const GateReference& reference,
                        const std::string& test_data);

}  // namespace imf
