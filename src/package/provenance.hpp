// Which graphs the records in metadata.yaml vouch for.
#pragma once

#include <string>
#include <vector>

#include "support/yaml.hpp"

namespace imf {

/// Holds `sha256`, the graphs' digests as the export wrote them, and any `prefix`.
inline constexpr const char* kExportKey = "imf_export";
/// In a parity record, a metric or a margins file: the digests of the graphs that were measured.
inline constexpr const char* kMeasuredKey = "graphs_sha256";
/// How the protocol of a metric that imf measured starts.
inline constexpr std::string_view kOwnProtocol = "this zip, greedy decoding, ";

/// The entries of `sha256` for the graphs that runtimes run.
Yaml graph_digests(const Yaml& metadata);
bool have_same_graphs(const Yaml& metadata, const Yaml& other);
bool is_own_metric(const Yaml& metric);
/// Whether the export's record gives this member another digest than it has.
bool was_edited(const Yaml& metadata, const std::string& member);

/// A fault for each record that names other graphs than `sha256` does.
std::vector<std::string> stale_evidence(const Yaml& metadata);
/// The parity record and imf's own metrics, as far as they name no graphs.
std::vector<std::string> unbound_evidence(const Yaml& metadata);

/// Where the margin report of a zip with this metadata goes.
fs::path margins_path(const fs::path& zip, const Yaml& metadata);

}  // namespace imf
