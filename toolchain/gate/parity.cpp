#include <deque>
#include <set>

#include "api/options.hpp"
#include "archive/graph_record.hpp"
#include "gate/gate.hpp"
#include "gate/pass_record.hpp"
#include "gate/text_profile.hpp"
#include "package/package.hpp"
#include "package/provenance.hpp"
#include "package/readme.hpp"
#include "quantize/survey.hpp"
#include "report/report_file.hpp"
#include "source/open.hpp"
#include "system/output.hpp"

namespace imf {
namespace {

void record_pass(const Package& package, ParityResult& result, const GateRun& run) {
  const Metadata& before = package.metadata();
  const bool is_reference = run.reference.graphs == graph_digests(before);
  if (is_reference)
    result.warnings.emplace_back("has the reference's own graphs, so no parity is recorded in it");
  Metadata metadata = is_reference ? before : with_parity(before, result, run.reference);
  if (!is_reference) metadata = with_text_profile(package, metadata, run, result);
  if (!run.options.metrics.empty())
    metadata = with_scores(metadata, result, run.options.metrics, run);
  if (to_yaml(metadata) != to_yaml(before)) {
    std::string readme;
    if (is_generated_readme(package.readme(), before)) {
      readme = generate_readme(metadata);
    } else if (!run.options.metrics.empty()) {
      readme = with_results(package.readme(), before, metadata);
    }
    Meter meter(run.progress, "recording the pass", package.zip().file().size());
    AtomicFile file(result.zip);
    package.rewrite(file, metadata, readme, meter);
    file.sync();
    if (package.zip().file().was_replaced()) {
      throw IoError(result.zip.string(), "was replaced while the gate ran; run again");
    }
    file.commit();
  }
  if (!is_reference) write_file(margins_path(result.zip, metadata), margins_json(result, metadata));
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
      continue;  // The gate will fail the damaged zip, and still judge the others.
    }
  }
  if (prefixes.size() > 1)
    throw UsageError("the zips have different prefixes; gate each with the test data of its own");
  if (!prefixes.empty()) source.prefix = *prefixes.begin();
  return source;
}

/// Returns the zips' common number of passes, since the reference must run as many as they do.
std::optional<int> shared_passes(const std::deque<Package>& packages) {
  std::set<int> counts;
  for (const Package& package : packages) {
    if (package.metadata().kind->has_classes()) counts.insert(package.passes());
  }
  if (counts.size() > 1)
    throw UsageError("the zips have different numbers of passes; gate each number on its own");
  return counts.empty() ? std::nullopt : std::optional(*counts.begin());
}

const GateOptions& checked_gate(const ParityOptions& options) {
  if (options.zips.empty()) throw UsageError("name at least one zip to gate");
  if (options.gate.test_data.paths.empty())
    throw UsageError("name the pairs to gate on with `test_data`");
  const CheckpointSource& source = options.checkpoint;
  if (source.location.empty() == options.reference.empty())
    throw UsageError("name what to hold the zips against: either `checkpoint` or `reference`");
  if (!options.reference.empty() && source != CheckpointSource())
    throw UsageError("`reference` runs a zip as it is; leave out the options of a checkpoint");
  if (options.check_only && !options.gate.metrics.empty())
    throw UsageError(
        "`metrics` writes into the zips, and `check_only` writes nothing; leave one out");
  return options.gate;
}

/// Everything that the options name, open and checked.
struct ParityInputs {
  TestData data;
  std::deque<Package> packages;
  std::vector<Candidate> candidates;
  std::unique_ptr<const WeightSource> weights;
  std::optional<Package> reference_zip;
  GateReference reference;
  GateRun run;

  explicit ParityInputs(const ParityOptions& options)
      : data(checked_gate(options), options.progress),
        run{reference, data, options.gate, options.threads, options.progress, options.check_only} {
    for (const fs::path& zip : options.zips) {
      candidates.push_back({&packages.emplace_back(zip), zip});
      packages.back().metadata().kind->refuse_foreign(
          zip, {{"max_len", is_own_cap(options.gate.max_len)}});
    }
    data.strip_marks_for_inputs(packages[0].metadata().task == "diacritization");
    SeenRows seen;
    for (const Package& package : packages) seen.merge(read_seen_rows(package));
    data.leave_out(seen);
    std::vector<fs::path> inputs{options.reference};
    if (options.reference.empty()) {
      weights =
          open_weights(with_recorded_prefix(options, packages), options.threads, options.progress);
      inputs = weights->files();
    }
    std::vector<fs::path> outputs{options.gate.report};
    for (const Candidate& zip : candidates)
      outputs.push_back(margins_path(zip.name, zip.package->metadata()));
    std::ranges::copy(options.gate.test_data.all_paths(), std::back_inserter(inputs));
    inputs.insert(inputs.end(), options.zips.begin(), options.zips.end());
    require_no_overwrite(outputs, inputs);
    reference = weights ? reference_of(*weights,
                                       survey_weights(*weights, options.threads, options.progress),
                                       shared_passes(packages))
                        : reference_of(reference_zip.emplace(options.reference),
                                       shared_passes(packages), options.progress);
  }
};

std::vector<ParityResult> gate_and_record(const ParityOptions& options) {
  const ParityInputs inputs(options);
  std::vector<ParityResult> results = run_gate(inputs.candidates, inputs.run);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (inputs.weights)
      std::ranges::copy(inputs.weights->warnings(), std::back_inserter(results[i].warnings));
    if (results[i].passed() && !options.check_only)
      record_pass(inputs.packages[i], results[i], inputs.run);
  }
  return results;
}

}  // namespace

std::vector<ParityResult> parity(const ParityOptions& options) {
  std::vector<ParityResult> results;
  with_report_of_failure(options.gate.report, options.gate.invocation,
                         [&] { results = gate_and_record(options); });
  return results;
}

std::vector<StoredShare> parity_share(const ParityOptions& options, Shard shard) {
  check_shard(shard);
  if (options.check_only)
    throw UsageError("`shard` stores its work, and `check_only` writes nothing; leave one out");
  const ParityInputs inputs(options);
  return store_share(inputs.candidates, inputs.run, shard);
}

}  // namespace imf
