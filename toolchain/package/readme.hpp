#pragma once

#include <string>

#include "archive/metadata.hpp"

namespace imf {

/// A README for a zip whose owner gave none: what it is, how to use it, and its results.
std::string generate_readme(const Metadata& metadata);
/// Adds a section on the rounded zip that the weights came from, if there is such a zip and the
/// README lacks the section.
std::string with_origin(std::string readme, const Metadata& metadata);
/// Whether it is what `generate_readme` gives, whatever results follow.
bool is_generated_readme(const std::string& readme, const Metadata& metadata);
/// Adds a section for the metrics of `after`, in place of any that imf wrote for those of `before`.
std::string with_results(std::string readme, const Metadata& before, const Metadata& after);
/// Removes each result that imf measured and wrote in the README, unless `metadata` still has it.
std::string without_stale_results(std::string readme, const Metadata& metadata);

}  // namespace imf
