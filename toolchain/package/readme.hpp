#pragma once

#include <string>

#include "archive/metadata.hpp"

namespace imf {

/// A README for a zip whose owner gave none: what it is, how to use it, and its results.
std::string generate_readme(const Metadata& metadata);
/// With a section on the rounded zip that the weights came from, if there is one and it lacks that.
std::string with_origin(std::string readme, const Metadata& metadata);
/// Whether it is what `generate_readme` gives, whatever results follow.
bool is_generated_readme(const std::string& readme, const Metadata& metadata);
/// With a section for the metrics of `after`, in place of any that imf wrote for those of `before`.
std::string with_results(std::string readme, const Metadata& before, const Metadata& after);
/// Takes out each result that imf measured and wrote there, unless `metadata` still has it.
std::string without_stale_results(std::string readme, const Metadata& metadata);

}  // namespace imf
