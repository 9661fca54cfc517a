#pragma once

#include <string>

#include "format/metadata.hpp"

namespace imf {

/// A README for a zip whose owner gave none: what it is, how to use it, and its results.
std::string generate_readme(const Metadata& metadata);
/// The metrics as a Markdown section; empty if there are none.
std::string results_section(const Metadata& metadata);
/// Takes out each result that imf measured and wrote there, unless `metadata` still has it.
std::string without_stale_results(std::string readme, const Metadata& metadata);

}  // namespace imf
