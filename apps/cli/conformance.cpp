#include "imf/conformance.hpp"

#include <memory>

#include "flags.hpp"
#include "terminal.hpp"

namespace imf::cli {
namespace {

int write_vectors(const ConformanceOptions& options) {
  const ConformanceResult result = write_conformance(options);
  warn(result.warnings);
  say_wrote(options.out, fmt::format(" ({} vectors)", result.vectors));
  std::string note = fmt::format(
      "left out {} of {} inputs: {} with a token that leads by less than {:.3g}, {} whose output "
      "runs away, {} empty or repeated",
      result.left_out(), result.left_out() + result.vectors, result.near_ties, result.margin,
      result.runaways, result.repeats);
  if (result.tied_votes > 0)
    note += fmt::format(", {} with a character whose bytes tie", result.tied_votes);
  if (result.too_long > 0) note += fmt::format(", {} longer than a window", result.too_long);
  report("note", note);
  return 0;
}

int check_vectors(const ConformanceOptions& options, const std::filesystem::path& file) {
  if (!options.inputs.paths.empty() || !options.out.empty() || !options.id.empty() ||
      options.limit > 0)
    throw UsageError(
        "--check reads vectors; leave out --inputs, --out, --id and --limit, which are for writing "
        "them");
  const ConformanceCheck check =
      check_conformance({options.zip, file, options.threads, options.progress});
  report_faults(file, check.warnings, check.failures);
  say(fmt::format("{}: {} (conformance, {} of {} vectors)", options.zip.string(),
                  check.passed() ? "OK" : "FAILED", check.vectors - check.failures.size(),
                  check.vectors));
  return check.passed() ? 0 : kFailure;
}

}  // namespace

Action conformance_command(Command& command) {
  const auto options = std::make_shared<ConformanceOptions>();
  const auto checked = std::make_shared<std::filesystem::path>();
  command.describe(
      "Write the vectors that every runtime is tested against, or check a zip against them",
      "imf conformance khm-latn-1.0-fp32.zip --inputs test.jsonl --out khm-latn-1.0-vectors.json");
  command.add({"zip", "ZIP", "The zip to run", Need::required}, options->zip);
  add_data(command, {"--inputs", "FILE", "Lines, JSONL, a JSON array, CSV or TSV"},
           options->inputs);
  command.add({"--limit", "N", "Use the first N inputs only"}, options->limit);
  command.add({"--out", "FILE", "The JSON file to write, or - for standard output"}, options->out);
  command.add(
      {"--id", "KEY", "The zip's key in the index (default: its id, and any precision but fp32)"},
      options->id);
  command.add({"--check", "FILE", "Check the zip against these vectors"}, *checked);
  add_threads(command, options->threads);
  return [=] {
    options->progress = progress_bar();
    unwind_on_signals();
    return checked->empty() ? write_vectors(*options) : check_vectors(*options, *checked);
  };
}

}  // namespace imf::cli
