// What test data can and cannot prove about a model.
#pragma once

#include <string>
#include <vector>

#include "gate/gate.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

/// Reports text that transformers reads as one id, and every runtime as bytes. The reference would
/// be fed the same wrong bytes as the zip, and so agree with it.
std::vector<std::string> added_token_failures(const TestData& data, const WeightSource& weights);

/// Returns a failure if the cap would cut a gold text, and otherwise "".
std::string cap_failure(const GateRun& run);

/// Why the data seems not to be meant for the model; empty if it does. Such data still shows that a
/// zip agrees with its reference, but says nothing true of the model.
std::string doubt_of_data(const GateRun& run, double cer_reference);

std::vector<std::string> data_warnings(const GateRun& run, double cer_reference);

}  // namespace imf
