// Checking that a sample is in the scripts that the model is for.
#pragma once

#include <span>
#include <string>

#include "eval/test_data.hpp"

namespace imf {

/// Throws if the sample is nearly without a script that is common in the test data. Without test
/// data, the sample must have one of the metadata's source scripts.
void require_scripts(const std::string& name, std::span<const std::string> texts,
                     const TestData* test_data, const Metadata& metadata);

}  // namespace imf
