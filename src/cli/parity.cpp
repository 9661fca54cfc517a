#include <algorithm>
#include <memory>

#include "flags.hpp"
#include "terminal.hpp"

namespace imf::cli {

Action parity_command(Command& command) {
  const auto options = std::make_shared<ParityOptions>();
  const auto zips = std::make_shared<std::vector<std::string>>();
  const auto json = std::make_shared<bool>();
  command.describe(
      "Prove zips against their checkpoint, and record each pass in its zip",
      "imf parity zips/*.zip --checkpoint my-checkpoint --test-data test.jsonl --report gate.html");
  command.add({"zip", "ZIP", "The zips to gate", Need::required}, *zips);
  add_checkpoint(command, "--checkpoint", options->checkpoint);
  add_gate(command, Need::required, options->gate);
  command.add_switch("--json", "Print a JSON object for each zip, one per line", *json);
  add_threads(command, options->threads);
  return [=] {
    options->zips.assign(zips->begin(), zips->end());
    options->progress = progress_bar();
    unwind_on_signals();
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
