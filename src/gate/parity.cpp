#include <deque>
#include <set>

#include "checkpoint/open.hpp"
#include "gate/gate.hpp"
#include "package/graph_record.hpp"
#include "package/provenance.hpp"
#include "support/output.hpp"
#include "t5/survey.hpp"

namespace imf {
namespace {

void record_pass(const Package& package, const ParityResult& result, const Progress& progress) {
  const Metadata metadata = with_parity(package.metadata(), result);
  if (metadata.parity != package.metadata().parity) {
    Meter meter(progress, "recording the pass", package.zip().file().size());
    AtomicFile file(result.zip);
    package.rewrite(file, metadata, "", meter);
    file.sync();
    if (package.zip().file().was_replaced()) {
      throw IoError(result.zip.string(), "was replaced while the gate ran; run again");
    }
    file.commit();
  }
  write_file(margins_path(result.zip, metadata), margins_json(result, metadata));
}

CheckpointSource with_recorded_prefix(const ParityOptions& options,
                                      const std::deque<Package>& packages) {
  CheckpointSource source = options.checkpoint;
  if (!source.prefix.empty()) return source;
  std::set<std::string> prefixes;
  for (const Package& package : packages) {
    try {
      prefixes.insert(read_encoder_record(package, options.progress).prefix);
    } catch (const InputError&) {
      continue;  // The gate fails a damaged zip alone.
    }
  }
  if (prefixes.size() > 1)
    throw UsageError("the zips have different prefixes; gate each with the test data of its own");
  if (!prefixes.empty()) source.prefix = *prefixes.begin();
  return source;
}

}  // namespace

std::vector<ParityResult> parity(const ParityOptions& options) {
  if (options.zips.empty()) throw UsageError("name at least one zip to gate");
  std::deque<Package> packages;
  std::vector<Candidate> candidates;
  candidates.reserve(options.zips.size());
  for (const fs::path& zip : options.zips) candidates.push_back({&packages.emplace_back(zip), zip});
  const TestData data(options.gate, options.progress);
  const auto weights = open_weights(with_recorded_prefix(options, packages), options.progress);
  std::vector<fs::path> outputs{options.gate.report};
  for (const Candidate& zip : candidates)
    outputs.push_back(margins_path(zip.name, zip.package->metadata()));
  std::vector<fs::path> inputs = weights->files();
  std::ranges::copy(options.gate.test_data.paths(), std::back_inserter(inputs));
  inputs.insert(inputs.end(), options.zips.begin(), options.zips.end());
  require_no_overwrite(outputs, inputs);
  const std::string digest = survey_weights(*weights, options.threads, options.progress).digest;

  std::vector<ParityResult> results = run_gate(
      candidates, {*weights, digest, data, options.gate, options.threads, options.progress});
  for (std::size_t i = 0; i < results.size(); ++i) {
    std::ranges::copy(weights->warnings(), std::back_inserter(results[i].warnings));
    if (results[i].passed()) record_pass(packages[i], results[i], options.progress);
  }
  return results;
}

}  // namespace imf
