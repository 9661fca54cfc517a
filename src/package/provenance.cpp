#include "package/provenance.hpp"

#include <algorithm>

#include "format/metadata_rules.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

/// Whether these are the digests that the metadata gives the graphs that runtimes run.
bool describes(const Digests& digests, const Metadata& metadata) {
  return std::ranges::all_of(metadata.kind->graphs, [&](const GraphContract& graph) {
    return digests[graph.member].value_or("") == metadata.sha256[graph.member].value_or("");
  });
}

/// Each record that claims something of the graphs: its name for messages, and the graphs it names.
std::vector<std::pair<std::string, std::optional<Digests>>> evidence_in(const Metadata& metadata) {
  std::vector<std::pair<std::string, std::optional<Digests>>> records;
  if (metadata.parity) records.emplace_back("parity record", metadata.parity->measured);
  for (const Metric& metric : metadata.metrics) {
    if (is_own_metric(metric))
      records.emplace_back(fmt::format("metric '{}'", excerpt(metric.name)), metric.measured);
  }
  return records;
}

}  // namespace

Digests graph_digests(const Metadata& metadata) {
  Digests digests;
  for (const GraphContract& graph : metadata.kind->graphs) {
    if (const std::optional<std::string> digest = metadata.sha256[graph.member])
      digests.entries.push_back({graph.member, digest});
  }
  return digests;
}

bool have_same_graphs(const Metadata& metadata, const Metadata& other) {
  return describes(other.sha256, metadata);
}

std::string identity_of_graphs(const Metadata& metadata) {
  std::string identity = metadata.decoder == Decoder::kv ? "kv" : "plain";
  for (const auto& [member, digest, is_quoted] : graph_digests(metadata).entries)
    identity += fmt::format(" {} {}", member, digest.value_or(""));
  return identity;
}

bool is_own_metric(const Metric& metric) {
  return metric.measured || metric.protocol.starts_with(kOwnProtocol);
}

bool was_edited(const Metadata& metadata, const std::string& member) {
  const std::optional<std::string> exported =
      metadata.exported ? metadata.exported->sha256[member] : std::nullopt;
  return exported && *exported != metadata.sha256[member].value_or("");
}

std::vector<std::string> stale_evidence(const Metadata& metadata) {
  std::vector<std::string> faults;
  for (const auto& [name, measured] : evidence_in(metadata)) {
    if (!measured || describes(*measured, metadata)) continue;
    faults.push_back(
        fmt::format("its {} belongs to other graphs, as its {} shows; remove it, and measure again "
                    "with imf parity",
                    name, kMeasuredKey));
  }
  return faults;
}

std::vector<std::string> unbound_evidence(const Metadata& metadata) {
  std::vector<std::string> names;
  for (const auto& [name, measured] : evidence_in(metadata)) {
    if (!measured) names.push_back(name);
  }
  return names;
}

fs::path margins_path(const fs::path& zip, const Metadata& metadata) {
  const std::string& id = metadata.id;
  return zip.parent_path() / fmt::format("{}-margins-{}.json",
                                         is_model_id(id) ? id : zip.stem().string(),
                                         metadata.precision ? to_string(*metadata.precision) : "");
}

}  // namespace imf
