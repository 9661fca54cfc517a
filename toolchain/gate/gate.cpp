#include "gate/gate.hpp"

#include <algorithm>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "gate/data_checks.hpp"
#include "gate/report.hpp"
#include "gate/trials.hpp"
#include "report/report_file.hpp"
#include "search/search.hpp"

namespace imf {
namespace {

/// Adds the failures of another way to run a zip, except those that the zip has already.
void add_failures(Way way, const std::vector<std::string>& failures,
                  std::vector<std::string>& messages) {
  const std::string how =
      way == Way::native ? "on the native engine" : fmt::format("with {}", kKvDecoderMember);
  for (const std::string& failure : failures) {
    if (std::ranges::count(messages, failure) == 0)
      messages.push_back(fmt::format("{}, {}", how, failure));
  }
}

NativeParity native_figures(const ParityResult& of_native) {
  return {.cer = of_native.cer_onnx,
          .der = of_native.der_onnx,
          .token_mismatches = of_native.token_mismatches,
          .confident_flip_rate = of_native.confident_flip_rate,
          .greedy_confident_flip_rate = of_native.greedy_confident_flip_rate,
          .kld_mean = of_native.margins.kld_mean,
          .scores = of_native.scores};
}

/// The chunks do not depend on the number of shards, and neither does any bit of their findings.
/// Each chunk goes to the shard that has the least text so far.
std::vector<std::size_t> chunks_of(Shard shard, const std::vector<Chunk>& chunks) {
  std::vector<std::size_t> loads(shard.count), own;
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    const auto lightest = std::ranges::min_element(loads);
    for (const Record* row : chunks[i]) *lightest += row->input.size() + row->targets[0].size();
    if (lightest - loads.begin() + 1 == shard.index) own.push_back(i);
  }
  return own;
}

Verdict verdict_on(const Trial& trial, const std::vector<Chunk>& chunks, const GateRun& run) {
  if (!trial.runs) return {.result = trial.result, .way = trial.way};
  Tally tally(run.data, *run.reference.kind, trial.way);
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    const std::optional<std::vector<Finding>> findings = trial.spool->findings(i);
    if (!findings)
      throw IoError(trial.result.zip.string(),
                    "its stored work changed while the gate ran; run again");
    for (std::size_t row = 0; row < chunks[i].size(); ++row)
      tally.add(*chunks[i][row], (*findings)[row]);
  }
  Verdict verdict = std::move(tally).conclude(trial.result, run.options, run.progress);
  if (const std::string failure = cap_failure(run); !failure.empty())
    verdict.result.failures.push_back(failure);
  std::ranges::copy(data_warnings(run, verdict.result.cer_reference),
                    std::back_inserter(verdict.result.warnings));
  return verdict;
}

}  // namespace

int gate_cap(const GateOptions& options, const TestData& data) {
  if (options.max_len != kDefaultMaxLen) return options.max_len;
  return data.rows_over_cap(kRawMaxLen) == 0 ? kRawMaxLen : kAutoMaxLen;
}

std::vector<ParityResult> run_gate(const std::vector<Candidate>& candidates, const GateRun& run) {
  std::optional<AtomicFile> report = open_report(run.options.report);
  const std::vector<Chunk> chunks = run.data.chunks(run.max_len);
  const std::vector<Trial> trials = run_trials(candidates, run, chunks, chunks_of(Shard(), chunks),
                                               run.is_read_only ? SpoolUse::read : SpoolUse::own);
  std::vector<Verdict> verdicts;
  for (const Trial& trial : trials) {
    Verdict verdict = verdict_on(trial, chunks, run);
    if (trial.way == Way::as_declared) {
      verdicts.push_back(std::move(verdict));
      continue;
    }
    ParityResult& result = verdicts.back().result;
    add_failures(trial.way, verdict.result.failures, result.failures);
    if (trial.way == Way::native && trial.runs) result.native = native_figures(verdict.result);
    verdicts.back().further.push_back(std::move(verdict));
  }
  for (const Trial& trial : trials)
    trial.spool->remove(verdicts[trial.candidate - candidates.data()].result.passed());
  if (report) {
    report->write(html_report(candidates, verdicts, run));
    report->commit();
  }
  std::vector<ParityResult> results;
  results.reserve(verdicts.size());
  for (const Verdict& verdict : verdicts) results.push_back(verdict.result);
  return results;
}

void check_shard(Shard shard) {
  constexpr int kMostShares = 10'000;
  if (shard.index < 1 || shard.index > shard.count || shard.count > kMostShares)
    throw UsageError(
        fmt::format("`shard` must be I/N, with I from 1 to N, and N at most {}", kMostShares));
}

std::vector<StoredShare> store_share(const std::vector<Candidate>& candidates, const GateRun& run,
                                     Shard shard) {
  const std::vector<Chunk> chunks = run.data.chunks(run.max_len);
  const std::vector<std::size_t> own = chunks_of(shard, chunks);
  std::vector<StoredShare> shares;
  for (const Trial& trial : run_trials(candidates, run, chunks, own, SpoolUse::share)) {
    if (trial.way == Way::as_declared)
      shares.push_back({.zip = trial.result.zip, .failures = {}, .warnings = {}});
    StoredShare& share = shares.back();
    std::vector<std::string>& messages = trial.runs ? share.warnings : share.failures;
    if (trial.way != Way::as_declared) {
      add_failures(trial.way, trial.result.failures, messages);
      continue;
    }
    std::ranges::copy(trial.result.failures, std::back_inserter(messages));
    for (const std::size_t i : own) share.rows += trial.runs ? chunks[i].size() : 0;
    if (own.empty())
      share.warnings.push_back(
          fmt::format("these rows make only {} shards, so this one is empty", chunks.size()));
  }
  return shares;
}

}  // namespace imf
