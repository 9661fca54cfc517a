#include "package/provenance.hpp"

#include <algorithm>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "package/metadata_rules.hpp"
#include "package/package.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

/// Whether these are the digests that the metadata gives the members that runtimes run.
bool describes(const Digests& digests, const Metadata& metadata) {
  return std::ranges::all_of(metadata.kind->members(), [&](const char* member) {
    return digests[member].value_or("") == metadata.digest_of(member).value_or("");
  });
}

/// A parity record or a metric, which claims something about the graphs.
struct Evidence {
  std::string name;  ///< For messages.
  std::optional<Digests> measured;
  Number passes;
};

std::vector<Evidence> evidence_in(const Metadata& metadata) {
  std::vector<Evidence> records;
  if (metadata.parity)
    records.push_back({"parity record", metadata.parity->measured, metadata.parity->passes});
  for (const Metric& metric : metadata.metrics) {
    if (!is_own_metric(metric)) continue;
    records.push_back(
        {fmt::format("metric '{}'", excerpt(metric.name)), metric.measured, metric.passes});
  }
  return records;
}

}  // namespace

Digests graph_digests(const Metadata& metadata) {
  Digests digests;
  for (const char* member : metadata.kind->members()) {
    if (const std::optional<std::string> digest = metadata.digest_of(member))
      digests.entries.push_back({member, digest});
  }
  return digests;
}

bool have_same_graphs(const Metadata& metadata, const Metadata& other) {
  return describes(graph_digests(other), metadata) && metadata.pass_count() == other.pass_count();
}

std::string identity_of_graphs(const Metadata& metadata) {
  std::string identity = metadata.decoder == Decoder::kv ? "kv" : "plain";
  for (const auto& [member, digest, is_quoted] : graph_digests(metadata).entries)
    identity += fmt::format(" {} {}", member, digest.value_or(""));
  if (const std::optional<int> passes = metadata.pass_count())
    identity += fmt::format(" {} {}", kPassesKey, *passes);
  return identity;
}

bool is_own_metric(const Metric& metric) {
  return metric.measured || metric.protocol.starts_with(kOwnProtocol);
}

std::vector<std::string> stale_evidence(const Metadata& metadata) {
  std::vector<std::string> faults;
  const std::optional<int> own_passes = metadata.pass_count();
  for (const auto& [name, measured, passes] : evidence_in(metadata)) {
    if (own_passes && passes.value() && passes.value() != *own_passes) {
      faults.push_back(fmt::format(
          "its {} is for {} passes, but {} is {}; remove it, and measure again with imf "
          "parity",
          name, excerpt(passes.text), kPassesKey, *own_passes));
    }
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
  for (const auto& [name, measured, passes] : evidence_in(metadata)) {
    if (!measured) names.push_back(name);
  }
  return names;
}

std::optional<Metadata> gated_metadata(const fs::path& zip) {
  if (!is_file(zip)) return std::nullopt;
  try {
    Metadata metadata = read_zip_metadata(ZipReader(zip));
    if (!metadata.parity || !stale_evidence(metadata).empty()) return std::nullopt;
    return metadata;
  } catch (const InputError&) {
    return std::nullopt;  // A zip that cannot be read proves nothing.
  }
}

fs::path margins_path(const fs::path& zip, const Metadata& metadata) {
  const std::string& id = metadata.id;
  return zip.parent_path() / fmt::format("{}-margins-{}.json",
                                         is_model_id(id) ? id : zip.stem().string(),
                                         metadata.precision ? to_string(*metadata.precision) : "");
}

}  // namespace imf
