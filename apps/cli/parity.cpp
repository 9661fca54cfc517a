#include <algorithm>
#include <memory>

#include "flags.hpp"
#include "json.hpp"

namespace imf::cli {
namespace {

int run_share(const ParityOptions& options, Shard shard, bool is_json) {
  const std::string label = fmt::format("{}/{}", shard.index, shard.count);
  int status = 0;
  for (const StoredShare& stored : parity_share(options, shard)) {
    const StoredShare share = with_flags(stored);
    if (is_json) {
      say_json({{"zip", share.zip.string()},
                {"shard", label},
                {"rows", share.rows},
                {"failures", share.failures},
                {"warnings", share.warnings}});
    } else if (share.failures.empty()) {
      say(fmt::format("{}: stored shard {} ({} rows)", share.zip.string(), label, share.rows));
    }
    report_faults(share.zip, share.warnings, share.failures);
    if (!share.failures.empty()) status = kFailure;
  }
  return status;
}

}  // namespace

Action parity_command(Command& command) {
  const auto options = std::make_shared<ParityOptions>();
  const auto zips = std::make_shared<std::vector<std::string>>();
  const auto json = std::make_shared<bool>();
  const auto shard = std::make_shared<std::optional<Shard>>();
  command.describe(
      "Run the gate: check zips against their checkpoint, and record the result in each that "
      "passes",
      "imf parity zips/*.zip --checkpoint my-checkpoint --test-data test.jsonl --report gate.html");
  command.add({"zip", "ZIP", "The zips to gate", Need::required}, *zips);
  add_checkpoint(command, "--checkpoint", options->checkpoint, Need::optional);
  command.add(
      {"--reference", "ZIP", "An fp32 zip to compare them with, in place of the checkpoint"},
      options->reference);
  add_gate(command, Need::required, options->gate);
  command.add_switch("--check-only", "Give the verdict, and write nothing", options->check_only);
  add_shard(command, *shard);
  command.add_switch("--json", "Print a JSON object for each zip, one per line", *json);
  add_threads(command, options->threads);
  return [=] {
    options->zips.assign(zips->begin(), zips->end());
    options->progress = progress_bar();
    unwind_on_signals();
    if (*shard) return run_share(*options, **shard, *json);
    const std::vector<ParityResult> results = parity(*options);
    for (const ParityResult& result : results) {
      if (*json) {
        say(to_json(with_flags(result)));
        report_faults(result.zip, result.warnings, result.failures);
      } else {
        print_parity(result);
      }
    }
    return std::ranges::all_of(results, &ParityResult::passed) ? 0 : kFailure;
  };
}

}  // namespace imf::cli
