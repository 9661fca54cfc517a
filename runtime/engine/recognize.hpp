// A zip means what its graphs say, so the native engine takes only those that imf is known to have
// written.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "archive/graph_record.hpp"
#include "t5/config.hpp"

namespace imf::native {

struct KnownModel {
  Config config;
  Precision precision = Precision::fp32;
};

/// What one graph says of itself. Empty if this release would not have written it.
std::optional<KnownModel> known_model(const GraphRecord& record);

/// Says why the native engine does not recognize the zip; empty if it does. The answer holds once
/// the graphs' digests have been verified. `record_of` takes a member's name, and returns nothing
/// if the zip lacks that member.
std::string obstacle_in(
    const Metadata& metadata,
    const std::function<std::optional<GraphRecord>(const std::string& member)>& record_of);

}  // namespace imf::native
