// The rules of the options that calibrate and shrink a zip, and what their users should know.
#pragma once

#include <string>
#include <vector>

#include "imf/export.hpp"

namespace imf {

inline constexpr double kFewestBits = 2, kMostBits = 8, kUsualMaxRise = 3;

inline bool changes_size(const ShrinkOptions& shrink) {
  return shrink.bits || shrink.neurons || shrink.smallest;
}

/// Throws UsageError for an option that is out of range, lacks another that it needs, or would do
/// nothing.
void check_shrink_options(const ExportOptions& options);

std::vector<std::string> shrink_warnings(const ExportOptions& options, const ExportResult& result);

}  // namespace imf
