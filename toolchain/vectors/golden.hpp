#pragma once

#include <string>
#include <vector>

#include "imf/model.hpp"

namespace imf {

/// Raise this number with any change to a golden file's bytes. That makes `imf build` write them
/// again.
inline constexpr int kGoldenRevision = 2;

/// Translates as the other runtimes do: they give the model blank text too, and cut no windows.
std::vector<Translation> translate_as_runtimes(const Model& model,
                                               const std::vector<std::string>& texts,
                                               TranslateOptions options);

/// One line of a golden file, as the Python tool writes it.
std::string golden_row(const std::string& input, const Hypothesis& output);

}  // namespace imf
