#include "package/provenance.hpp"

#include <algorithm>

#include "format/names.hpp"
#include "package/metadata.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

bool agree(const Yaml& digests, const Yaml& others) {
  return std::ranges::all_of(kGraphMembers, [&](const char* member) {
    return digests[member].scalar == others[member].scalar;
  });
}

/// Each record that claims something of the graphs, with its name for messages.
std::vector<std::pair<std::string, const Yaml*>> evidence_in(const Yaml& metadata) {
  std::vector<std::pair<std::string, const Yaml*>> records;
  if (!metadata["parity"].is_null()) records.emplace_back("parity record", &metadata["parity"]);
  for (const Yaml& metric : metadata["metrics"].items) {
    if (is_own_metric(metric))
      records.emplace_back(fmt::format("metric '{}'", excerpt(metric["name"].scalar)), &metric);
  }
  return records;
}

}  // namespace

Yaml graph_digests(const Yaml& metadata) {
  Yaml digests = Yaml::map();
  for (const char* member : kGraphMembers) {
    if (const Yaml& digest = metadata["sha256"][member]; digest.is_scalar())
      digests.set(member, {.kind = Yaml::Kind::quoted, .scalar = digest.scalar});
  }
  return digests;
}

bool have_same_graphs(const Yaml& metadata, const Yaml& other) {
  return agree(metadata["sha256"], other["sha256"]);
}

bool is_own_metric(const Yaml& metric) {
  return metric[kMeasuredKey].is_map() || metric["protocol"].scalar.starts_with(kOwnProtocol);
}

bool was_edited(const Yaml& metadata, const std::string& member) {
  const Yaml& exported = metadata[kExportKey]["sha256"][member];
  return exported.is_scalar() && exported.scalar != metadata["sha256"][member].scalar;
}

std::vector<std::string> stale_evidence(const Yaml& metadata) {
  std::vector<std::string> faults;
  for (const auto& [name, record] : evidence_in(metadata)) {
    const Yaml& measured = (*record)[kMeasuredKey];
    if (!measured.is_map() || agree(measured, metadata["sha256"])) continue;
    faults.push_back(
        fmt::format("its {} belongs to other graphs, as its {} shows; remove it, and measure again "
                    "with imf parity",
                    name, kMeasuredKey));
  }
  return faults;
}

std::vector<std::string> unbound_evidence(const Yaml& metadata) {
  std::vector<std::string> names;
  for (const auto& [name, record] : evidence_in(metadata)) {
    if (!(*record)[kMeasuredKey].is_map()) names.push_back(name);
  }
  return names;
}

fs::path margins_path(const fs::path& zip, const Yaml& metadata) {
  const std::string& id = metadata["id"].scalar;
  return zip.parent_path() / fmt::format("{}-margins-{}.json",
                                         is_model_id(id) ? id : zip.stem().string(),
                                         metadata["precision"].scalar);
}

}  // namespace imf
