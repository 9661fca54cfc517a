#include <algorithm>
#include <array>

#include "archive/graph_record.hpp"
#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "export/export.hpp"
#include "export/shrink_options.hpp"
#include "gate/gate.hpp"
#include "imf/registry.hpp"
#include "package/package.hpp"
#include "package/provenance.hpp"
#include "release/build_state.hpp"
#include "release/built_vectors.hpp"
#include "release/registry.hpp"
#include "search/search.hpp"
#include "serial/yaml_io.hpp"
#include "source/open.hpp"
#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/file_lock.hpp"
#include "system/output.hpp"
#include "system/paths.hpp"
#include "t5/precision.hpp"
#include "vectors/golden.hpp"

namespace imf {
namespace {

constexpr const char* kDefaultProbe = "word";
constexpr std::size_t kSampledTestRows = 100;

class ModelBuild {
 public:
  ModelBuild(const RegistryModel& model, const BuildOptions& build, BuiltModel& result)
      : options_(options_for(model, build)),
        probes_(model.probes.empty() ? std::vector<Probe>{{kDefaultProbe, std::nullopt}}
                                     : model.probes),
        inputs_(options_),
        weights_(open_weights(options_.checkpoint, options_.threads, options_.progress)),
        result_(result) {
    fit_to_source(*weights_, inputs_, options_);
  }

  void run(bool dry_run, std::optional<Shard> shard) {
    std::optional<FileLock> lock;
    if (!dry_run) {
      Meter waiting(options_.progress, "waiting for another build", 0);
      lock.emplace(options_.out / ".imf-build.lock", waiting.ticker(),
                   shard ? FileLock::Mode::shared : FileLock::Mode::exclusive);
      if (!shard) remove_leftovers(options_.out);
    }
    BuildState state(options_.out);
    const std::string inputs = inputs_digest();
    // The golden file holds the answers of the most precise zip.
    const std::string golden = fmt::format("{}-golden.jsonl", inputs_.metadata.shared.id);
    const Precision golden_precision = options_.precisions.front();
    const std::string golden_inputs =
        sha256(fmt::format("{}{} {}", inputs, to_string(golden_precision), kGoldenRevision));

    const std::map<std::string, bool> is_current =
        state.check(files_of(options_.precisions), inputs, options_.threads, options_.progress);
    std::ranges::copy_if(
        options_.precisions, std::back_inserter(result_.precisions), [&](Precision precision) {
          return !std::ranges::all_of(files_of({precision}),
                                      [&](const std::string& file) { return is_current.at(file); });
        });
    const bool has_golden = state.check({golden}, golden_inputs, 1, {}).at(golden);
    const auto vectors_but_for = [&](const std::vector<Precision>& failed) {
      std::vector<Precision> current = options_.precisions;
      std::erase_if(current,
                    [&](Precision precision) { return std::ranges::count(failed, precision) > 0; });
      return BuiltVectors(options_, inputs_.metadata, sample_inputs(), current, state);
    };
    const bool is_done =
        result_.precisions.empty() && has_golden && vectors_but_for({}).are_current();
    result_.status = is_done   ? BuildStatus::up_to_date
                     : dry_run ? BuildStatus::would_build
                               : BuildStatus::built;
    if (dry_run) return;
    if (shard) return is_done ? void() : gate_share(*shard);
    require_no_overwrite({options_.out / golden}, files_read(*weights_, options_));

    const std::vector<Precision> failed =
        result_.precisions.empty() ? std::vector<Precision>() : export_stale();
    state.record(files_of(result_.precisions), inputs, options_.threads, options_.progress);
    if (!has_golden && std::ranges::count(failed, golden_precision) == 0) {
      write_golden_file(options_.out / files_of({golden_precision})[0], options_.out / golden);
      state.record({golden}, golden_inputs, 1, {});
    }
    if (failed.empty()) set_aside_superseded(state);
    std::ranges::move(vectors_but_for(failed).update(), std::back_inserter(result_.warnings));
  }

 private:
  static ExportOptions options_for(const RegistryModel& model, const BuildOptions& build) {
    ExportOptions options = model.options;
    options.out = build.out / model.name;
    options.threads = build.threads;
    if (build.progress) {
      options.progress = [&](std::string_view stage, std::uint64_t done, std::uint64_t total) {
        build.progress(fmt::format("{}: {}", model.name, stage), done, total);
      };
    }
    return options;
  }

  /// Probes and golden files have the gate's cap.
  [[nodiscard]] int max_len() const {
    if (inputs_.test_data) return gate_cap(options_.gate, *inputs_.test_data);
    return options_.gate.max_len == kDefaultMaxLen ? kRawMaxLen : options_.gate.max_len;
  }

  /// Each precision's zip, followed by its margin report if there is one.
  [[nodiscard]] std::vector<std::string> files_of(const std::vector<Precision>& precisions) const {
    std::vector<std::string> files;
    for (const Precision precision : precisions) {
      const Metadata metadata = inputs_.metadata.for_precision(precision);
      files.push_back(zip_name(metadata));
      if (inputs_.test_data) files.push_back(margins_path(files.back(), metadata));
    }
    return files;
  }

  /// Covers the content of everything that shapes the outputs, and no path or date.
  [[nodiscard]] std::string inputs_digest() const {
    const Config& config = weights_->config();
    Digest digest;
    digest.add_field(fmt::format("{} {} {} {} {}", kLayoutRevision, dump_json(to_json(config)),
                                 config.tied_head, takes_any_past_shape(*weights_, options_),
                                 max_len()));
    for (const std::string& file :
         sha256_of_files(weights_->files(), options_.threads, options_.progress)) {
      digest.add_field(file);
    }
    digest.add_field(emit_yaml(to_yaml(inputs_.metadata.shared)));
    digest.add_field(inputs_.readme);
    digest.add_field(inputs_.test_data ? inputs_.test_data->digest() : "");
    for (const Probe& probe : probes_) {
      digest.add_field(probe.input);
      digest.add_field(probe.output ? "=" + *probe.output : "");
    }
    // Zips with a text profile or added tokens add a field, so that builds that lack those are
    // redone.
    if (inputs_.test_data || !added_tokens_of(*weights_).empty()) digest.add_field("text 1");
    // Only the options that are set are digested, so that a registry without them is not rebuilt.
    const GateOptions& gate = options_.gate;
    for (const auto& [score, limit] : gate.scoring.limits)
      digest.add_field(fmt::format("{} {}", limit_name(score), limit));
    for (const Score score : gate.metrics) digest.add_field("metric " + to_string(score));
    if (gate.scoring.convention != Convention::row_mean)
      digest.add_field(to_string(gate.scoring.convention));
    if (gate.scoring.phonemes != Phonemes::automatic)
      digest.add_field(gate.scoring.phonemes == Phonemes::spaces ? "spaces" : "characters");
    if (gate.mismatch_max) digest.add_field(fmt::format("mismatch_max {}", *gate.mismatch_max));
    const ShrinkOptions& shrink = options_.shrink;
    if (inputs_.sample) digest.add_field("calibrate " + inputs_.sample->recipe.sample_sha256);
    if (changes_size(shrink)) {
      digest.add_field(fmt::format("shrink {} {} {} {}", shrink.bits.value_or(0),
                                   shrink.neurons.value_or(0), shrink.smallest,
                                   shrink.max_rise.value_or(kUsualMaxRise)));
    }
    if (options_.decoder == Decoder::plain) digest.add_field("no KV graph");
    return digest.hex();
  }

  [[nodiscard]] std::vector<Translation> translate(const fs::path& zip,
                                                   const std::vector<std::string>& texts) const {
    const Model model(
        absolute_path(zip),
        {.engine = EngineChoice::onnx, .threads = options_.threads, .progress = options_.progress});
    return translate_as_runtimes(model, texts,
                                 {.max_len = max_len(), .progress = options_.progress});
  }

  [[nodiscard]] std::vector<std::string> probe_inputs() const {
    std::vector<std::string> texts;
    texts.reserve(probes_.size());
    for (const Probe& probe : probes_) texts.push_back(probe.input);
    return texts;
  }

  [[nodiscard]] std::vector<std::string> failed_probes(const fs::path& zip) const {
    const std::vector<Translation> outputs = translate(zip, probe_inputs());
    std::vector<std::string> failures;
    for (std::size_t i = 0; i < probes_.size(); ++i) {
      const std::string expected = probes_[i].output.value_or(outputs[i].output);
      if (outputs[i].output == expected) continue;
      failures.push_back(fmt::format("the probe '{}' gave '{}', not '{}'",
                                     excerpt(probes_[i].input), excerpt(outputs[i].output),
                                     excerpt(expected)));
    }
    return failures;
  }

  /// Exports `result_.precisions`, and moves the precisions that fail out of that list.
  std::vector<Precision> export_stale() {
    ExportOptions options = options_;
    options.precisions = std::exchange(result_.precisions, {});
    const ExportResult exported = export_weights(
        *weights_, inputs_, options, [&](const fs::path& zip) { return failed_probes(zip); });
    result_.warnings = exported.warnings;
    result_.search = exported.search;
    std::ranges::copy(exported.release_needs, std::back_inserter(result_.warnings));
    std::vector<Precision> failed;
    std::vector<std::string> errors;
    for (const ExportedZip& zip : exported.zips) {
      const std::string label = to_string(zip.precision);
      for (const std::string& warning :
           zip.parity ? zip.parity->warnings : std::vector<std::string>()) {
        result_.warnings.push_back(fmt::format("{}: {}", label, warning));
      }
      (zip.published() ? result_.precisions : failed).push_back(zip.precision);
      if (zip.published()) continue;
      errors.push_back(fmt::format("{} is not written: {}", label, fmt::join(zip.failures, "; ")));
      if (is_file(zip.path))
        result_.warnings.push_back(zip.path.string() + " is still that of an earlier build");
    }
    result_.error = fmt::to_string(fmt::join(errors, "\n  "));
    if (!failed.empty()) result_.status = BuildStatus::failed;
    return failed;
  }

  void gate_share(Shard shard) {
    result_.status = inputs_.test_data ? BuildStatus::share_stored : BuildStatus::would_build;
    ExportOptions options = options_;
    options.precisions = result_.precisions;
    if (options.precisions.empty()) return;
    for (const StoredShare& share : store_export_share(*weights_, inputs_, options, shard)) {
      if (!share.failures.empty()) throw InputError(share.zip, share.failures[0]);
    }
  }

  /// Empty if the zip is absent or damaged.
  [[nodiscard]] std::string weights_of(Precision precision) const {
    try {
      const Package package(options_.out / files_of({precision})[0]);
      return read_encoder_record(package, options_.progress).weights_sha256;
    } catch (const InputError&) {
      return {};
    }
  }

  /// A zip of a precision that is no longer listed would make the id still resolve to its old
  /// weights. The zip may be their last copy, so it is renamed and not removed.
  void set_aside_superseded(const BuildState& state) {
    for (const Precision precision : kPrecisions) {
      const fs::path zip = options_.out / files_of({precision})[0];
      if (std::ranges::count(options_.precisions, precision) > 0 || !state.has_made(zip.filename()))
        continue;
      const std::string weights = weights_of(precision);
      if (weights.empty() || weights == weights_of(options_.precisions.front())) continue;
      const std::string suffix = fmt::format(".superseded-{:.8}", weights);
      const fs::path aside = zip.string() + suffix;
      const fs::path margins = margins_path(zip, inputs_.metadata.for_precision(precision));
      if (is_file(margins)) rename_file(margins, margins.string() + suffix);
      rename_file(zip, aside);
      result_.warnings.push_back(
          fmt::format("the {} zip of an earlier build has other weights, and is now {}",
                      to_string(precision), aside.string()));
    }
  }

  /// For the golden file and the conformance vectors.
  [[nodiscard]] std::vector<std::string> sample_inputs() const {
    std::vector<std::string> texts = probe_inputs();
    for (std::size_t i = 0;
         inputs_.test_data && i < std::min(kSampledTestRows, inputs_.test_data->rows.size()); ++i) {
      texts.push_back(inputs_.test_data->rows[i].input);
    }
    return texts;
  }

  void write_golden_file(const fs::path& zip, const fs::path& out) const {
    const std::vector<std::string> texts = sample_inputs();
    const std::vector<Translation> outputs = translate(zip, texts);
    std::string rows;
    for (std::size_t i = 0; i < texts.size(); ++i) rows += golden_row(texts[i], outputs[i]);
    write_file(out, rows);
  }

  ExportOptions options_;
  std::vector<Probe> probes_;
  ExportInputs inputs_;
  std::unique_ptr<const WeightSource> weights_;
  BuiltModel& result_;
};

BuiltModel build_model(const RegistryModel& model, const BuildOptions& options) {
  BuiltModel result;
  result.name = model.name;
  const auto fail = [&](BuildStatus status, const char* error) {
    result.status = status;
    result.error = error;
  };
  // What the caller's own callback throws is a cancellation, not a failure of this model.
  std::exception_ptr cancelled;
  BuildOptions watched = options;
  if (options.progress) {
    watched.progress = [&](std::string_view stage, std::uint64_t done, std::uint64_t total) {
      try {
        options.progress(stage, done, total);
      } catch (...) {
        cancelled = std::current_exception();
        throw;
      }
    };
  }
  try {
    ModelBuild(model, watched, result).run(options.dry_run, options.shard);
  } catch (const IoError& error) {
    fail(BuildStatus::retry, error.what());
  } catch (const std::bad_alloc&) {
    fail(BuildStatus::retry, "out of memory; free some and run again");
  } catch (const std::exception& error) {
    fail(BuildStatus::failed, error.what());
  }
  if (cancelled) std::rethrow_exception(cancelled);
  return result;
}

}  // namespace

std::string to_string(BuildStatus status) {
  constexpr std::array kNames{"built",  "up-to-date", "would-build",
                              "failed", "retry",      "share-stored"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::vector<BuiltModel> build(const BuildOptions& options) {
  require_folder_name(options.out, "results");
  if (options.shard) check_shard(*options.shard);
  const std::vector<RegistryModel> models = read_registry(options.registry);
  std::vector<std::string> names;
  names.reserve(models.size());
  for (const RegistryModel& model : models) names.push_back(model.name);
  for (const std::string& name : options.models) {
    if (std::ranges::count(names, name) == 0) {
      refuse(options.registry, "has no model '{}'; it has: {}", excerpt(name),
             fmt::join(names, ", "));
    }
  }
  std::vector<BuiltModel> results;
  for (const RegistryModel& model : models) {
    if (options.models.empty() || std::ranges::count(options.models, model.name) > 0) {
      results.push_back(build_model(model, options));
    }
  }
  return results;
}

}  // namespace imf
