// What test data can and cannot prove about a model.
#pragma once

#include <string>
#include <vector>

#include "gate/gate.hpp"
#include "t5/weight_source.hpp"

namespace imf {

/// Text that transformers reads as one id, and every runtime as bytes. The reference would be fed
/// the same wrong bytes as the zip, and so agree with it.
std::vector<std::string> added_token_failures(const TestData& data, const WeightSource& weights);

/// Empty unless the cap would cut a gold text.
std::string cap_failure(const GateRun& run);

/// Signs that the CER says more about the data than about the model.
std::vector<std::string> data_warnings(const GateRun& run, double cer_reference);

}  // namespace imf
