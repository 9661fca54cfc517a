#include <memory>

#include "flags.hpp"
#include "terminal.hpp"

namespace imf::cli {

Action golden_command(Command& command) {
  const auto options = std::make_shared<GoldenOptions>();
  command.describe("Write a zip's answers, for other runtimes to test against",
                   "imf golden khm-latn-1.0-fp32.zip --inputs test.jsonl --out golden.jsonl");
  command.add({"zip", "ZIP", "The zip to run", Need::required}, options->zip);
  add_data(command, {"--inputs", "FILE", "Lines, JSONL, a JSON array, CSV or TSV", Need::required},
           options->inputs);
  command.add(
      {"--out", "FILE", "The JSONL file to write, or - for standard output", Need::required},
      options->out);
  add_max_len(command, options->max_len, "256");
  add_loop_guard(command, options->loop_guard);
  add_threads(command, options->threads);
  return [=] {
    options->progress = progress_bar();
    unwind_on_signals();
    const GoldenResult result = write_golden(*options);
    warn(result.warnings);
    say_wrote(options->out, fmt::format(" ({} rows)", result.rows));
    return 0;
  };
}

}  // namespace imf::cli
