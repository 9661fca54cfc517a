#pragma once

#include <string>

#include "support/yaml.hpp"

namespace imf {

/// A README for a zip whose owner gave none: what it is, how to use it, and its results.
std::string generate_readme(const Yaml& metadata);
/// The metrics as a Markdown section; empty if there are none.
std::string results_section(const Yaml& metadata);
/// Takes out each result that imf measured and wrote there, unless `metadata` still has it.
std::string without_stale_results(std::string readme, const Yaml& metadata);

}  // namespace imf
