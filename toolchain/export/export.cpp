#include "export/export.hpp"

#include <algorithm>
#include <deque>

#include "api/options.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "export/kept_evidence.hpp"
#include "export/plan.hpp"
#include "export/shrink_options.hpp"
#include "export/shrinking.hpp"
#include "export/source_check.hpp"
#include "gate/data_checks.hpp"
#include "gate/gate.hpp"
#include "gate/pass_record.hpp"
#include "gate/text_profile.hpp"
#include "package/kind_rules.hpp"
#include "package/metadata_rules.hpp"
#include "package/provenance.hpp"
#include "package/readme.hpp"
#include "report/report_file.hpp"
#include "source/open.hpp"
#include "system/output.hpp"
#include "system/paths.hpp"
#include "system/scratch.hpp"
#include "system/transcoder.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

/// `packages` keeps the candidates' zips open.
std::vector<Candidate> candidates_among(const std::vector<Staged>& staged,
                                        std::deque<Package>& packages) {
  std::vector<Candidate> candidates;
  candidates.reserve(staged.size());
  for (const Staged& one : staged)
    candidates.push_back({&packages.emplace_back(one.file.temporary()), one.zip.path});
  return candidates;
}

/// Unless the options name scores, a zip gets a new metric only if it would otherwise have none.
std::vector<Score> scores_to_publish(const ExportMetadata& metadata, const GateRun& run,
                                     double cer_reference) {
  if (!run.options.metrics.empty()) return run.options.metrics;
  if (!doubt_of_data(run, cer_reference).empty()) return {};
  const bool has_none = metadata.dropped_scores.empty() && metadata.shared.metrics.empty();
  return has_none ? std::vector{rules_of(*metadata.shared.kind).gated_score}
                  : metadata.dropped_scores;
}

/// `package` is open on the staged zip.
void record_evidence(Staged& one, const Package& package, Metadata proven,
                     const ExportInputs& inputs, const Progress& progress) {
  one.metadata = std::move(proven);
  Metadata unscored = one.metadata;
  std::string readme;
  // A measured score cites the README's results, so the user's README must have them too.
  if (std::erase_if(unscored.metrics, is_own_metric) > 0) {
    readme = with_results(readme_for(inputs, unscored), unscored, one.metadata);
  } else {
    readme = readme_for(inputs, unscored);
  }
  Meter meter(progress, "recording the pass", one.file.size());
  package.rewrite(one.file, one.metadata, readme, meter);
}

void gate_zips(std::vector<Staged>& staged, const GateRun& run, const ExportInputs& inputs) {
  std::deque<Package> packages;
  const std::vector<ParityResult> results = run_gate(candidates_among(staged, packages), run);
  for (std::size_t i = 0; i < staged.size(); ++i, packages.pop_front()) {
    Staged& one = staged[i];
    one.zip.parity = results[i];
    one.zip.failures = results[i].failures;
    if (!results[i].passed()) continue;
    const std::vector<Score> scores =
        scores_to_publish(inputs.metadata, run, results[i].cer_reference);
    const Metadata before = with_text_profile(packages.front(), one.metadata, run, *one.zip.parity);
    record_evidence(
        one, packages.front(),
        with_parity(with_scores(before, results[i], scores, run), results[i], run.reference),
        inputs, run.progress);
  }
}

[[noreturn]] void refuse_to_replace(const fs::path& zip) {
  refuse(zip,
         "has passed the gate, and the new zip has other graphs; gate that too with "
         "`test_data`, or replace it and lose its evidence with `force=true`");
}

/// Calibration takes long, so this first refuses to replace a gated zip that was calibrated on
/// another sample.
void require_replaceable(const ExportInputs& inputs, const ExportOptions& options) {
  if (!inputs.sample || inputs.test_data || options.force) return;
  for (const Precision precision : options.precisions) {
    const fs::path zip = options.out / zip_name(inputs.metadata.for_precision(precision));
    const std::optional<Metadata> gated =
        traits_of(precision).is_quantized ? gated_metadata(zip) : std::nullopt;
    if (gated && sample_digest_in(*gated) != inputs.sample->recipe.sample_sha256)
      refuse_to_replace(zip);
  }
}

/// In an export without a gate, keeps the parity record of each replaced zip with the same graphs.
void keep_evidence(std::vector<Staged>& staged, const ExportInputs& inputs,
                   const ExportOptions& options) {
  for (Staged& one : staged) {
    const std::optional<Metadata> gated = gated_metadata(one.zip.path);
    if (!gated) continue;
    if (have_same_graphs(*gated, one.metadata)) {
      record_evidence(one, Package(one.file.temporary()), with_evidence_of(*gated, one.metadata),
                      inputs, options.progress);
    } else if (!options.force) {
      refuse_to_replace(one.zip.path);
    }
  }
}

// Nothing is renamed until everything is on disk, so a full disk leaves the earlier set whole.
void publish(std::vector<Staged>& staged) {
  std::vector<AtomicFile> files;
  for (Staged& one : staged) {
    if (!one.zip.published()) continue;
    one.zip.bytes = one.file.size();
    if (one.zip.parity)
      files.emplace_back(margins_path(one.zip.path, one.metadata))
          .write(margins_json(*one.zip.parity, one.metadata));
    files.push_back(std::move(one.file));
  }
  for (AtomicFile& file : files) file.sync();
  for (const Staged& one : staged) {
    if (one.zip.published() && !one.metadata.parity)
      remove_file(margins_path(one.zip.path, one.metadata));
  }
  for (AtomicFile& file : files) file.commit();
}

std::vector<std::string> warnings_for(const WeightSource& weights, const ExportInputs& inputs,
                                      const std::vector<Staged>& staged) {
  std::vector<std::string> warnings = weights.warnings();
  if (inputs.old_zip && !inputs.old_zip->metadata().metrics.empty() &&
      inputs.metadata.shared.metrics.empty() && inputs.metadata.dropped_scores.empty()) {
    warnings.push_back(inputs.old_zip->name() +
                       ": its metrics were not measured on the new graphs, and are dropped; "
                       "`test_data` measures new ones");
  }
  if (inputs.test_data || std::ranges::all_of(staged, [](const Staged& one) {
        return one.metadata.parity.has_value();
      }))
    return warnings;
  if (!inputs.metadata.dropped_scores.empty()) {
    warnings.push_back(inputs.metadata.origin +
                       ": a metric that imf measured on an earlier zip is dropped; measure it "
                       "again with `test_data`");
  }
  if (inputs.old_zip && inputs.old_zip->metadata().parity) {
    warnings.push_back(inputs.old_zip->name() +
                       ": its parity record is for its own graphs, and is dropped; gate the new "
                       "zips with `test_data`");
  }
  return warnings;
}

/// Returns the name of an option that would do nothing without a gate, or "" if none is given.
std::string first_gate_option(const GateOptions& gate) {
  if (!gate.scoring.limits.empty()) return limit_name(gate.scoring.limits.begin()->first);
  if (gate.mismatch_max) return "mismatch_max";
  if (!gate.metrics.empty()) return "metrics";
  return gate.report.empty() ? "" : "report";
}

void require_exportable(const WeightSource& weights, const ExportOptions& options) {
  kind_of(weights).refuse_foreign(weights.name(),
                                  {{"any_past_shape", options.any_past_shape.value_or(false)},
                                   {"decoder", options.decoder != Decoder::automatic},
                                   {"max_len", is_own_cap(options.gate.max_len)},
                                   {"passes", options.passes.has_value()}});
  refuse_oversized(weights, options.precisions);
}

}  // namespace

ExportInputs::ExportInputs(const ExportOptions& options)
    : old_zip(names_zip(options.checkpoint) ? std::make_unique<OldZip>(options.checkpoint.location)
                                            : nullptr),
      metadata(options, old_zip.get()) {
  require_folder_name(options.out, "zips");
  check_shrink_options(options);
  if (!options.readme.empty()) {
    readme = read_text_file(options.readme, kMaxReadmeBytes);
    if (trim(readme).empty())
      refuse(options.readme, "is empty; write in it, or leave it out to have one generated");
  } else if (old_zip) {
    readme = old_zip->own_readme();
  }
  if (!options.gate.test_data.paths.empty()) {
    test_data.emplace(options.gate, options.progress)
        .strip_marks_for_inputs(metadata.shared.task == "diacritization");
  } else if (const std::string option = first_gate_option(options.gate); !option.empty()) {
    throw UsageError(fmt::format("`{}` needs `test_data`", option));
  }
  if (options.shrink.calibrate.paths.empty()) return;
  sample.emplace(options.shrink, options.gate.test_data, test_data ? &*test_data : nullptr,
                 metadata.shared, options.progress);
  if (test_data) test_data->leave_out(sample->seen);
}

void fit_to_source(const WeightSource& weights, ExportInputs& inputs, ExportOptions& options) {
  Precision finest = Precision::fp32;
  if (const auto* zip = dynamic_cast<const ZipWeights*>(&weights);
      zip != nullptr && zip->rounded_source()) {
    if (zip->precision() != Precision::fp32)
      inputs.metadata = ExportMetadata(options, inputs.old_zip.get(), /*is_rounded=*/true);
    inputs.metadata.shared.export_record().rounded_source = zip->rounded_source();
    finest = zip->rounded_source()->precision.value_or(finest);
  }
  if (!options.precisions.empty()) return;
  for (const Precision precision : {Precision::fp32, Precision::fp16}) {
    if (precision >= finest && !changes_size(options.shrink))
      options.precisions.push_back(precision);
  }
  options.precisions.push_back(Precision::int8);
}

bool takes_any_past_shape(const WeightSource& weights, const ExportOptions& options) {
  return options.any_past_shape.value_or(needs_any_past_shape(weights));
}

std::vector<fs::path> files_read(const WeightSource& weights, const ExportOptions& options) {
  std::vector<fs::path> files = weights.files();
  files.insert(files.end(), {options.metadata, options.readme});
  std::ranges::copy(options.gate.test_data.all_paths(), std::back_inserter(files));
  std::ranges::copy(options.shrink.calibrate.paths, std::back_inserter(files));
  return files;
}

ExportResult export_weights(const WeightSource& weights, const ExportInputs& inputs,
                            const ExportOptions& options, const LastCheck& last_check) {
  std::vector<fs::path> outputs{options.gate.report};
  for (const Precision precision : options.precisions) {
    const Metadata metadata = inputs.metadata.for_precision(precision);
    outputs.push_back(options.out / zip_name(metadata));
    outputs.push_back(margins_path(outputs.back(), metadata));
  }
  require_no_overwrite(outputs, files_read(weights, options));
  require_replaceable(inputs, options);
  require_exportable(weights, options);
  const Survey survey = survey_weights(weights, options.threads, options.progress);

  auto [staged, search] = stage_zips(weights, survey, inputs, options, options.out);
  weights.require_unchanged();
  if (const auto* old = dynamic_cast<const ZipWeights*>(&weights)) {
    const auto exact = std::ranges::find_if(staged, [](const Staged& one) {
      return one.zip.precision == Precision::fp32 && !is_pruned(one.metadata);
    });
    require_same_model(*old, exact == staged.end() ? fs::path() : exact->file.temporary(),
                       options.threads, options.progress);
  }
  if (inputs.test_data) {
    gate_zips(staged,
              {reference_of(weights, survey, inputs.metadata.shared.pass_count()),
               *inputs.test_data, options.gate, options.threads, options.progress},
              inputs);
  } else {
    keep_evidence(staged, inputs, options);
  }
  for (Staged& one : staged) {
    if (last_check && one.zip.published()) one.zip.failures = last_check(one.file.temporary());
  }
  publish(staged);

  ExportResult result{.id = inputs.metadata.shared.id,
                      .zips = {},
                      .release_needs = inputs.metadata.guess_notes,
                      .warnings = warnings_for(weights, inputs, staged),
                      .search = search};
  for (const Staged& one : staged) result.zips.push_back(one.zip);
  std::ranges::copy(shrink_warnings(options, result), std::back_inserter(result.warnings));
  const auto first =
      std::ranges::find_if(staged, [](const Staged& s) { return s.zip.published(); });
  if (first != staged.end())
    std::ranges::copy(release_faults(first->metadata), std::back_inserter(result.release_needs));
  return result;
}

std::vector<StoredShare> store_export_share(const WeightSource& weights, const ExportInputs& inputs,
                                            const ExportOptions& options, Shard shard) {
  if (!inputs.test_data) return {};
  require_exportable(weights, options);
  const Survey survey = survey_weights(weights, options.threads, options.progress);
  // Every export gives the same graphs, so a shard stages its own copy off the shared disk.
  const std::vector<Staged> staged =
      stage_zips(weights, survey, inputs, options, temporary_folder()).zips;
  weights.require_unchanged();
  std::deque<Package> packages;
  return store_share(candidates_among(staged, packages),
                     {reference_of(weights, survey, inputs.metadata.shared.pass_count()),
                      *inputs.test_data, options.gate, options.threads, options.progress},
                     shard);
}

ExportResult export_model(const ExportOptions& options) {
  ExportResult result;
  with_report_of_failure(options.gate.report, options.gate.invocation, [&] {
    require_checkpoint_name(options.checkpoint);
    ExportInputs inputs(options);
    const std::unique_ptr<const WeightSource> weights =
        open_weights(options.checkpoint, options.threads, options.progress);
    ExportOptions fitted = options;
    fit_to_source(*weights, inputs, fitted);
    result = export_weights(*weights, inputs, fitted);
  });
  return result;
}

}  // namespace imf
