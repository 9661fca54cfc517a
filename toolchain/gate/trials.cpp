#include "gate/trials.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "archive/graph_record.hpp"
#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/platform.hpp"
#include "engine/native_engine.hpp"
#include "gate/data_checks.hpp"
#include "gate/forced_batch.hpp"
#include "gate/method.hpp"
#include "package/kind_rules.hpp"
#include "package/package.hpp"
#include "package/provenance.hpp"
#include "system/digest.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

bool runs_natively(const Package& package) {
  try {
    return native_obstacle(package).empty();
  } catch (const InputError&) {
    return false;  // The zip is damaged, and its first trial says so.
  }
}

std::vector<Trial> trials_of(const std::vector<Candidate>& candidates, const GateRun& run) {
  std::vector<Trial> trials;
  for (const Candidate& candidate : candidates) {
    const Package& package = *candidate.package;
    if (package.metadata().kind != run.reference.kind) {
      refuse(package.zip().name(), "is a {} model, but {} is a {} model; gate it against its own",
             package.metadata().kind->name, run.reference.name, run.reference.kind->name);
    }
    const std::optional<Precision> precision = package.metadata().precision;
    if (!precision)
      refuse(package.zip().name(),
             "names no known precision, so no limit applies; check it with imf validate");
    const auto add = [&](Way way) {
      Trial& trial = trials.emplace_back();
      trial.candidate = &candidate;
      trial.way = way;
      trial.result.zip = candidate.name;
      trial.result.precision = *precision;
      trial.result.gated_score = rules_of(*run.reference.kind).gated_score;
    };
    add(Way::as_declared);
    if (package.zip().find(kKvDecoderMember) != nullptr && !package.runs_kv()) add(Way::unused_kv);
    if (runs_natively(package)) add(Way::native);
  }
  return trials;
}

// Locks are taken in one order, so that two gates on the same zips cannot block each other.
void open_spools(std::vector<Trial>& trials, const GateRun& run, SpoolUse use) {
  constexpr std::array kSuffixOfWay{"", ".kv", ".native"};
  std::map<fs::path, Trial*> by_path;
  for (Trial& trial : trials) {
    const fs::path path = real_path(trial.result.zip) +=
        kSuffixOfWay.at(static_cast<std::size_t>(trial.way));
    if (!by_path.emplace(path, &trial).second)
      throw UsageError(trial.result.zip.string() + " is named twice");
  }
  Meter waiting(run.progress, "waiting for another gate", 0);
  for (const auto& [path, trial] : by_path) {
    Digest key;
    for (const std::string& input :
         {version(), std::to_string(kSpoolRevision), run.reference.identity, run.data.digest(),
          std::to_string(run.max_len), identity_of_graphs(trial->candidate->package->metadata())}) {
      key.add_field(input);
    }
    if (trial->spool.emplace(path, key.hex(), use, waiting).has_other_findings()) {
      trial->result.warnings.emplace_back(
          "work that was stored beside it is for other graphs, weights, rows or options, and was "
          "not used");
    }
  }
}

// A zip that cannot run fails alone, and the others still get their verdicts.
void disqualify(Trial& trial, const InputError& error) {
  trial.runs = false;
  trial.result.failures.push_back(fmt::format("does not run: {}", error.what()));
}

template <typename Row>
std::vector<Output> outputs_of(const std::vector<Row>& rows) {
  std::vector<Output> outputs;
  outputs.reserve(rows.size());
  for (const Row& row : rows) outputs.push_back(row.greedy);
  return outputs;
}

/// Returns a trial's stored outputs for a chunk, from its findings or else its answers. There are
/// none if the trial does not run.
std::vector<Output> stored_outputs(const Trial* trial, std::size_t chunk) {
  if (trial == nullptr || !trial->runs) return {};
  const std::optional<std::vector<Finding>> findings = trial->spool->findings(chunk);
  return findings ? outputs_of(*findings) : outputs_of(trial->spool->answers(chunk));
}

class Passes {
 public:
  Passes(const GateRun& run, const std::vector<Chunk>& chunks,
         const std::vector<std::size_t>& wanted)
      : run_(run),
        method_(run.reference.kind->pick(seq2seq_method, plane_method)()),
        chunks_(chunks),
        wanted_(wanted) {
    for (const std::size_t i : wanted) row_count_ += chunks[i].size();
  }

  /// `drafter` is a finished trial of the same zip, or null.
  void ask_zip(Trial& trial, const Trial* drafter) const {
    try {
      if (trial.way == Way::as_declared) {
        check_origin(trial);
        check_class_list(*trial.candidate->package, trial.result);
      }
      answer_chunks(trial, drafter);
    } catch (const InputError& error) {
      disqualify(trial, error);
    }
    trim_heap();  // This keeps only one model in memory at a time.
  }

  void ask_reference(std::vector<Trial>& trials) const {
    // The most precise zip comes first, since its outputs are the best drafts.
    std::vector<Trial*> ranked(trials.size());
    std::ranges::transform(trials, ranked.begin(), [](Trial& trial) { return &trial; });
    std::ranges::stable_sort(ranked, {},
                             [](const Trial* trial) { return trial->result.precision; });
    GateMethod::AskReference reference;
    Meter meter(run_.progress, "running the reference", row_count_);
    for (const std::size_t i : wanted_) {
      std::vector<GreedyRow> rows;
      for (Trial* trial : ranked) {
        if (!trial->runs || trial->spool->findings(i)) continue;
        const std::vector<Answer> answers = trial->spool->answers(i);
        if (!reference) reference = method_.load_reference(run_);
        if (rows.empty()) rows = reference(chunks_[i], outputs_of(answers), meter);
        store_findings(*trial, i, answers, rows);
      }
      meter.advance(chunks_[i].size());
    }
  }

 private:
  void check_origin(Trial& trial) const {
    const std::string& expected = run_.reference.weights_digest;
    const ZipReader& zip = trial.candidate->package->zip();
    Meter meter(run_.progress, "reading the graphs' records", 0);
    for (const ZipEntry& entry : zip.entries()) {
      if (expected.empty() || !is_graph(entry)) continue;
      const std::string recorded =
          read_graph_record(*trial.candidate->package, entry, meter).weights_sha256;
      if (recorded.empty() || recorded == expected) continue;
      trial.result.failures.push_back(
          fmt::format("weights digest: {} was exported from other weights or with other options "
                      "({:.12}, not {:.12})",
                      excerpt(entry.name), recorded, expected));
      return;
    }
  }

  // A wrong mark in a rare class would hardly move the DER.
  void check_class_list(const Package& package, ParityResult& result) const {
    const Classes& expected = run_.reference.classes;
    if (expected.empty() || package.classes() == expected) return;
    result.failures.push_back(fmt::format("classes: its {} is not the list that the {} has",
                                          kClassesMember, run_.reference.role));
  }

  void answer_chunks(Trial& trial, const Trial* drafter) const {
    const Package& package = *trial.candidate->package;
    std::vector<std::size_t> open;
    std::size_t open_rows = 0;
    for (const std::size_t i : wanted_) {
      trial.result.reused_rows += trial.spool->findings(i) ? chunks_[i].size() : 0;
      if (trial.spool->has(i)) continue;
      open.push_back(i);
      open_rows += chunks_[i].size();
    }
    if (open.empty()) {
      // The stored results are for the graphs that the metadata names. Nothing is loaded here, so
      // the graphs' digests must be verified separately.
      if (trial.way == Way::as_declared) package.verify_graphs(run_.progress, "loading");
      return;
    }
    const GateMethod::AskZip zip = method_.load_zip(package, trial.way, run_);
    Meter meter(run_.progress,
                fmt::format("running {}{}", trial.result.zip.filename().string(),
                            trial.way == Way::native ? " natively" : ""),
                open_rows);
    for (const std::size_t i : open)
      trial.spool->save(i, zip(chunks_[i], stored_outputs(drafter, i), meter));
  }

  void store_findings(Trial& trial, std::size_t chunk, const std::vector<Answer>& answers,
                      const std::vector<GreedyRow>& rows) const {
    try {
      require_vocabulary(trial.result.zip, answers[0].vocab_size, rows[0].gold_logits.vocab_size);
    } catch (const InputError& error) {
      return disqualify(trial, error);
    }
    std::vector<Finding> findings;
    findings.reserve(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row)
      findings.push_back(method_.compare(answers[row], rows[row], run_));
    trial.spool->save(chunk, findings);
  }

  const GateRun& run_;
  GateMethod method_;
  const std::vector<Chunk>& chunks_;
  const std::vector<std::size_t>& wanted_;
  std::size_t row_count_ = 0;
};

}  // namespace

std::vector<Trial> run_trials(const std::vector<Candidate>& candidates, const GateRun& run,
                              const std::vector<Chunk>& chunks,
                              const std::vector<std::size_t>& wanted, SpoolUse use) {
  std::vector<Trial> trials = trials_of(candidates, run);
  open_spools(trials, run, use);
  std::vector<std::string> unfit;
  if (run.reference.weights != nullptr)
    unfit = added_token_failures(run.data, *run.reference.weights);
  const Passes passes(run, chunks, wanted);
  for (Trial& trial : trials) {
    trial.result.failures = unfit;
    trial.runs = unfit.empty();
  }
  // A zip's native trial is listed last, but runs first, to give the others their drafts.
  for (auto first = trials.begin(); first != trials.end() && unfit.empty();) {
    const auto end = std::find_if(first, trials.end(), [&](const Trial& trial) {
      return trial.candidate != first->candidate;
    });
    Trial* const native = end[-1].way == Way::native ? &end[-1] : nullptr;
    if (native != nullptr) passes.ask_zip(*native, nullptr);
    for (; first != end; ++first) {
      if (&*first != native) passes.ask_zip(*first, native);
    }
  }
  passes.ask_reference(trials);
  return trials;
}

}  // namespace imf
