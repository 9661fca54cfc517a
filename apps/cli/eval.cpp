#include "imf/eval.hpp"

#include <algorithm>
#include <memory>

#include "flags.hpp"
#include "terminal.hpp"

namespace imf::cli {
namespace {

void print_scores(const EvalResult& result) {
  say(fmt::format("{}: {} rows", printable(result.name), result.samples));
  if (!result.method.empty()) say("  run on the " + result.method);
  std::size_t width = 0;
  for (const auto& [score, value] : result.scores) width = std::max(width, to_string(score).size());
  for (const auto& [score, value] : result.scores) {
    say(fmt::format("  {:<{}} {:8.4f} %  {}; {}", to_string(score), width, value.percent,
                    to_string(value.convention), value.units));
  }
  if (result.top_k_accuracy) {
    say(fmt::format("  {:<{}} {:8.4f} %  row-mean; rows with a right answer among the {} best",
                    fmt::format("top_{}", result.n_best), width, *result.top_k_accuracy,
                    result.n_best));
  }
  if (result.baseline.empty()) return;
  say(fmt::format("  minus {}, per row, by a paired bootstrap:", printable(result.baseline)));
  for (const auto& [score, by] : result.comparisons) {
    say(fmt::format("  {:<{}} {:+8.4f}    ci95 {:+.4f} to {:+.4f}, p_leq0 {:.3f}, n {}",
                    to_string(score), width, by.delta, by.ci95_low, by.ci95_high, by.p_leq0, by.n));
  }
}

}  // namespace

Action eval_command(Command& command) {
  const auto options = std::make_shared<EvalOptions>();
  const auto decoding = std::make_shared<OptionValues>();
  const auto json = std::make_shared<bool>();
  command.describe("Score models on test data, and compare each with the first",
                   "imf eval zips/*.zip --test-data test.jsonl --cer-max 5 --report scores.html");
  command.add({"zip", "ZIP", "Zips, or model ids from the index"}, options->models);
  add_test_data(command, Need::required, options->test_data, options->limit);
  add_scoring(command, options->scoring);
  command.add_switch("--json", "Print a JSON object for each model, one per line", *json);
  command.add(
      {"--report", "FILE.html", "Write the verdict, the worst rows and the commonest confusions"},
      options->report);
  options->invocation = invocation_of(command);
  add_decoding(command, *decoding);
  add_prefix_column(command, options->test_data);
  add_loading(command, options->load);
  add_data(command, {"--predictions", "FILE", "Score saved outputs, one for each test row"},
           options->predictions, "prediction");
  return [=] {
    options->translate = decoding_options(*decoding);
    options->progress = progress_bar();
    unwind_on_signals();
    std::vector<EvalResult> results = evaluate(*options);
    for (EvalResult& result : results) {
      result = with_flags(result);
      *json ? say(to_json(result)) : print_scores(result);
      report_faults(result.name, result.warnings, result.failures);
    }
    return std::ranges::all_of(results, &EvalResult::passed) ? 0 : kFailure;
  };
}

}  // namespace imf::cli
