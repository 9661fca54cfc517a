#pragma once

#include <string>

#include "imf/model.hpp"

namespace imf {

/// Raise it with any change to a golden file's bytes. That makes `imf build` write them again.
inline constexpr int kGoldenRevision = 2;

/// One line of a golden file, as the Python tool writes it.
std::string golden_row(const std::string& input, const Hypothesis& output);

}  // namespace imf
