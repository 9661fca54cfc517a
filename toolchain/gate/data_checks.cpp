#include "gate/data_checks.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "imf/model.hpp"
#include "search/loop_guard.hpp"
#include "t5/tokens.hpp"

namespace imf {
namespace {

void warn_of_loop_guard(const TestData& data, std::vector<std::string>& warnings) {
  const auto is_cut = [](const Record& row) {
    return std::ranges::any_of(row.targets, [](const std::string& gold) {
      return loop_guard_cuts(std::span<const int>(tokenize(gold)).first(gold.size()));
    });
  };
  const auto first = std::ranges::find_if(data.rows, is_cut);
  if (first == data.rows.end()) return;
  warnings.push_back(fmt::format(
      "the loop guard of the TypeScript runtime and the Python tool would cut the right answer "
      "short in {} of {} rows, first at {}: line {}",
      std::count_if(first, data.rows.end(), is_cut), data.rows.size(), data.file_of(*first),
      first->line));
}

}  // namespace

std::vector<std::string> added_token_failures(const TestData& data, const WeightSource& weights) {
  std::vector<std::string> failures;
  const auto check = [&](const auto& text_of, std::string_view role, std::string_view fix) {
    for (const Record& row : data.rows) {
      const std::optional<WeightSource::Token> token = weights.first_added_token(text_of(row));
      if (!token) continue;
      failures.push_back(
          fmt::format("added token: {}: line {}: the {} holds {}, which is id {} to the "
                      "checkpoint's tokenizer, but IMF runtimes know only bytes; {}",
                      data.file_of(row), row.line, role, excerpt(token->text), token->id, fix));
      return;
    }
  };
  check([](const Record& row) { return row.input; }, "input",
        weights.config().prefix.empty()
            ? "export with a leading tag as `prefix`, and cut it from the inputs"
            : "cut it from the inputs, since the zip puts its prefix there itself");
  check([](const Record& row) { return fmt::to_string(fmt::join(row.targets, "\xff")); }, "target",
        "no zip can write it, so train with plain text in its place");
  return failures;
}

std::string cap_failure(const GateRun& run) {
  const TestData& data = run.data;
  const std::size_t cut =
      run.reference.kind->takes("max_len") ? data.rows_over_cap(run.max_len) : 0;
  if (cut == 0) return {};
  std::size_t longest = 0;
  for (const Record& row : data.rows) longest = std::max(longest, row.targets[0].size());
  return fmt::format(
      "length cap: {} of {} gold texts are longer than the cap, so their ends would go unproven; "
      "use `max_len={}`",
      cut, data.rows.size(),
      data.rows_over_cap(kAutoMaxLen) == 0 ? "auto" : std::to_string(longest));
}

std::string doubt_of_data(const GateRun& run, double cer_reference) {
  const TestData& data = run.data;
  const GateReference& reference = run.reference;
  // Weak models reach the forties. Unrelated text in the same script scores 70 and more.
  constexpr double kSuspectCer = 60;
  if (std::ranges::all_of(data.rows,
                          [](const Record& row) { return row.input == row.targets[0]; })) {
    return fmt::format(
        "{}: every target is its own input; check `input_column` and `target_column`", data.name);
  }
  const auto has_prefix = [&](const Record& row) {
    return row.input.starts_with(reference.prefix);
  };
  if (!reference.prefix.empty() &&
      2 * std::ranges::count_if(data.rows, has_prefix) > std::ssize(data.rows)) {
    return fmt::format(
        "{}: its inputs start with the prefix, which the zip adds once more; cut it from them",
        data.name);
  }
  if (cer_reference < kSuspectCer || !cap_failure(run).empty()) return {};
  return fmt::format(
      "the {} itself has a CER of {:.1f} on {}; inputs and targets may be swapped or out "
      "of step, or be meant for another model or `prefix`; check `input_column` and "
      "`target_column`",
      reference.role, cer_reference, data.name);
}

std::vector<std::string> data_warnings(const GateRun& run, double cer_reference) {
  std::vector<std::string> warnings;
  if (const std::string doubt = doubt_of_data(run, cer_reference); !doubt.empty())
    warnings.push_back(doubt +
                       "; no script, task, text profile or unasked score is taken from such data");
  if (run.data.seen_rows > 0) {
    warnings.push_back(fmt::format("calibration saw {} rows of {}, so they do not count",
                                   run.data.seen_rows, run.data.name));
  }
  if (run.reference.kind->takes("loop_guard")) warn_of_loop_guard(run.data, warnings);
  return warnings;
}

}  // namespace imf
