// Which graphs the parity record and the metrics in metadata.yaml were measured on.
#pragma once

#include <string>
#include <vector>

#include "archive/metadata.hpp"
#include "base/file.hpp"

namespace imf {

/// How the protocol of a metric that imf measured starts.
inline constexpr std::string_view kOwnProtocol = "this zip, greedy decoding, ";

/// The entries of `sha256` for the members that runtimes run, under their kind's names for them.
Digests graph_digests(const Metadata& metadata);
bool have_same_graphs(const Metadata& metadata, const Metadata& other);
/// A text that differs whenever runtimes would run other graphs.
std::string identity_of_graphs(const Metadata& metadata);
bool is_own_metric(const Metric& metric);
/// Returns a fault for each record that names different graphs from `sha256`, or a different number
/// of passes.
std::vector<std::string> stale_evidence(const Metadata& metadata);
/// Lists the parity record and imf's own metrics, where they do not name their graphs.
std::vector<std::string> unbound_evidence(const Metadata& metadata);

/// The metadata of the zip at this path, if it has a parity record that holds for its graphs.
std::optional<Metadata> gated_metadata(const fs::path& zip);

/// Where the margin report of a zip with this metadata goes.
fs::path margins_path(const fs::path& zip, const Metadata& metadata);

}  // namespace imf
