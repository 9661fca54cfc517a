#pragma once

#include <string>

#include "imf/model.hpp"

namespace imf {

/// One line of a golden file.
std::string golden_row(const std::string& input, const Hypothesis& output);

}  // namespace imf
