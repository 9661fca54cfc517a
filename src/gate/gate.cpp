#include "gate/gate.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/onnx/onnx_engine.hpp"
#include "format/names.hpp"
#include "gate/data_checks.hpp"
#include "gate/page.hpp"
#include "gate/reference_pass.hpp"
#include "gate/report.hpp"
#include "gate/spool.hpp"
#include "gate/zip_pass.hpp"
#include "os/process.hpp"
#include "package/graph_record.hpp"
#include "package/provenance.hpp"
#include "reference/reference.hpp"
#include "support/digest.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

struct Trial {
  const Candidate* candidate = nullptr;
  /// A KV graph that the metadata tells runtimes to ignore. One edit would put it to use.
  bool is_of_unused_kv = false;
  ParityResult result{};
  std::optional<Spool> spool{};
  bool runs = true;
  Tally tally;
};

void add_kv_failures(const std::vector<std::string>& of_kv, std::vector<std::string>& failures) {
  for (const std::string& failure : of_kv) {
    if (std::ranges::count(failures, failure) == 0)
      failures.push_back(fmt::format("with {}, {}", kKvDecoderMember, failure));
  }
}

class Gate {
 public:
  Gate(const std::vector<Candidate>& candidates, const GateRun& run)
      : run_(run), chunks_(run.data.chunks(run.options.max_len)) {
    for (const Candidate& candidate : candidates) {
      const Package& package = *candidate.package;
      const std::optional<Precision> precision = package.metadata().precision;
      if (!precision)
        refuse(package.zip().name(),
               "names no known precision, so no limit applies; check it with imf validate");
      add_trial(candidate, *precision);
      if (package.zip().find(kKvDecoderMember) != nullptr &&
          package.metadata().decoder != Decoder::kv)
        add_trial(candidate, *precision).is_of_unused_kv = true;
    }
    for (const Chunk& chunk : chunks_) row_count_ += chunk.size();
  }

  std::vector<Verdict> judge() {
    open_spools();
    const std::vector<std::string> unfit = added_token_failures(run_.data, run_.weights);
    for (Trial& trial : trials_) {
      trial.result.failures = unfit;
      trial.runs = unfit.empty();
      if (trial.runs) ask_zip(trial);
    }
    ask_reference();
    std::vector<Verdict> verdicts;
    for (Trial& trial : trials_) {
      Verdict verdict;
      verdict.result = trial.result;
      if (trial.runs) {
        verdict = std::move(trial.tally).conclude(trial.result, run_.progress);
        std::ranges::copy(data_warnings(run_.data, run_.weights.config(), run_.options.max_len,
                                        verdict.result.cer_reference),
                          std::back_inserter(verdict.result.warnings));
      }
      if (trial.is_of_unused_kv) {
        add_kv_failures(verdict.result.failures, verdicts.back().result.failures);
      } else {
        verdicts.push_back(std::move(verdict));
      }
      trial.spool->remove();
    }
    return verdicts;
  }

 private:
  Trial& add_trial(const Candidate& candidate, Precision precision) {
    Trial& trial = trials_.emplace_back(Trial{.candidate = &candidate, .tally = Tally(run_.data)});
    trial.result.zip = candidate.name;
    trial.result.precision = precision;
    return trial;
  }

  // Locks are taken in one order, so that two gates on the same zips cannot block each other.
  void open_spools() {
    std::map<fs::path, Trial*> by_path;
    for (Trial& trial : trials_) {
      const fs::path path = real_path(trial.result.zip) += trial.is_of_unused_kv ? ".kv" : "";
      if (!by_path.emplace(path, &trial).second) {
        throw UsageError(trial.result.zip.string() + " is named twice");
      }
    }
    Meter waiting(run_.progress, "waiting for another gate", 0);
    for (const auto& [path, trial] : by_path) {
      const Metadata& metadata = trial->candidate->package->metadata();
      Digest key;
      for (const std::string& input :
           {version(), std::to_string(kSpoolRevision), run_.weights_digest, run_.data.digest(),
            std::to_string(run_.options.max_len),
            std::to_string(metadata.decoder == Decoder::kv)}) {
        key.add_field(input);
      }
      for (const auto& [member, digest, is_quoted] : metadata.sha256.entries)
        key.add_field(member + " " + digest.value_or(""));
      trial->spool.emplace(path, key.hex(), waiting);
    }
  }

  void check_origin(Trial& trial) const {
    const ZipReader& zip = trial.candidate->package->zip();
    Meter meter(run_.progress, "reading the graphs' records", 0);
    for (const ZipEntry& entry : zip.entries()) {
      const std::string recorded =
          is_graph(entry) ? read_graph_record(zip, entry, meter).weights_sha256 : "";
      if (recorded.empty() || recorded == run_.weights_digest) continue;
      trial.result.failures.push_back(
          fmt::format("weights digest: {} was exported from other weights or with other options "
                      "({:.12}, not {:.12})",
                      excerpt(entry.name), recorded, run_.weights_digest));
      return;
    }
  }

  // A zip that cannot run fails alone, and the others still get their verdicts.
  void ask_zip(Trial& trial) const {
    try {
      check_origin(trial);
      const auto [engine, plain] =
          load_onnx_engines(*trial.candidate->package,
                            {.decoder = trial.is_of_unused_kv ? Decoder::kv : Decoder::automatic,
                             .threads = run_.threads,
                             .progress = run_.progress});
      Meter meter(run_.progress, "running " + trial.result.zip.filename().string(), row_count_);
      for (std::size_t i = 0; i < chunks_.size(); ++i) {
        if (trial.spool->has(i)) {
          meter.advance(chunks_[i].size());
        } else {
          trial.spool->save(i, answer_chunk(*engine, *plain, chunks_[i], run_.options.max_len,
                                            run_.weights.config().vocab_size, meter));
        }
      }
    } catch (const InputError& error) {
      trial.runs = false;
      trial.result.failures.push_back(fmt::format("does not run: {}", error.what()));
    }
    trim_heap();  // Only one model is in memory at a time, if malloc lets go of the last.
  }

  void ask_reference() {
    std::unique_ptr<const Engine> reference;
    Meter meter(run_.progress, "running the reference", row_count_);
    // The most precise zip comes first, since its outputs are the best drafts.
    std::vector<Trial*> running;
    for (Trial& trial : trials_) {
      if (trial.runs) running.push_back(&trial);
    }
    std::ranges::stable_sort(running, {},
                             [](const Trial* trial) { return trial->result.precision; });

    for (std::size_t i = 0; i < chunks_.size(); ++i) {
      const Chunk& chunk = chunks_[i];
      std::vector<ReferenceRow> rows;
      for (Trial* trial : running) {
        std::optional<std::vector<Finding>> findings = trial->spool->findings(i);
        if (!findings) {
          const std::vector<Answer> answers = trial->spool->answers(i);
          if (!reference) {
            reference = load_reference(run_.weights, run_.threads, run_.progress);
            run_.weights.require_unchanged();
          }
          if (rows.empty())
            rows = run_reference(*reference, chunk, answers, run_.options.max_len, meter);
          findings.emplace();
          for (std::size_t row = 0; row < chunk.size(); ++row) {
            findings->push_back(compare(answers[row], rows[row], run_.weights.config().d_model));
          }
          trial->spool->save(i, *findings);
        }
        for (std::size_t row = 0; row < chunk.size(); ++row)
          trial->tally.add(*chunk[row], (*findings)[row]);
      }
      meter.advance(chunk.size());
    }
  }

  const GateRun& run_;
  std::vector<Chunk> chunks_;
  std::size_t row_count_ = 0;
  std::vector<Trial> trials_;
};

}  // namespace

std::vector<ParityResult> run_gate(const std::vector<Candidate>& candidates, const GateRun& run) {
  std::optional<AtomicFile> report = open_report(run.options.report);
  const std::vector<Verdict> verdicts = Gate(candidates, run).judge();
  if (report) {
    report->write(html_report(verdicts, {.checkpoint = run.weights.name(),
                                         .weights_digest = run.weights_digest,
                                         .test_data = run.data.name}));
    report->commit();
  }
  std::vector<ParityResult> results;
  results.reserve(verdicts.size());
  for (const Verdict& verdict : verdicts) results.push_back(verdict.result);
  return results;
}

Metadata with_parity(Metadata metadata, const ParityResult& result) {
  ParityRecord& parity = metadata.parity ? *metadata.parity : metadata.parity.emplace();
  parity.samples = Number::integer(result.samples);
  parity.cer_delta = Number::decimal(result.cer_delta);
  parity.measured = graph_digests(metadata);
  return metadata;
}

}  // namespace imf
