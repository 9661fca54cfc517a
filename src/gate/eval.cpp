#include "imf/eval.hpp"

#include <algorithm>

#include "catalog/resolve.hpp"
#include "decode/options.hpp"
#include "gate/cut_outputs.hpp"
#include "gate/eval_report.hpp"
#include "gate/page.hpp"
#include "gate/predictions.hpp"
#include "os/platform.hpp"
#include "package/package.hpp"
#include "score/limits.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/output.hpp"
#include "support/text.hpp"
#include "unicode/normal_forms.hpp"

namespace imf {
namespace {

void check_eval_options(const EvalOptions& options) {
  if (options.models.empty() && options.predictions.path.empty())
    throw UsageError("name a zip to score, or a file of its outputs with `predictions`");
  if (options.test_data.path.empty())
    throw UsageError("name the pairs to score on with `test_data`");
  if (options.translate.n_best != 1)
    throw UsageError("only the best output is scored; leave out `n_best`");
  check_limits(options.scoring);
  check_input("", options.translate);
  std::vector<fs::path> inputs = options.test_data.paths();
  std::ranges::copy(options.predictions.paths(), std::back_inserter(inputs));
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("only one file can be standard input");
  inputs.insert(inputs.end(), options.models.begin(), options.models.end());
  inputs.emplace_back(options.translate.lexicon.file());
  require_no_overwrite({options.report}, inputs);
}

/// Models of both kinds may be compared, and each then takes the options that it has a use for.
std::vector<EvalOptions> options_by_model(const EvalOptions& options) {
  std::vector<EvalOptions> all(options.models.size(), options);
  if (all.size() < 2) return all;
  std::vector<const ModelKind*> kinds;
  for (const std::string& model : options.models) {
    const Package package(resolve_model(model, options.load.index, options.progress).path);
    kinds.push_back(package.metadata().kind);
  }
  if (std::ranges::adjacent_find(kinds, std::not_equal_to()) == kinds.end()) return all;
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].translate = without_foreign_options(*kinds[i], options.translate);
    if (!kinds[i]->takes("decoder")) all[i].load.decoder = Decoder::automatic;
  }
  return all;
}

/// The engine, the profile, and the options that shape the answers.
std::string method_of(const Model& model, const TranslateOptions& options) {
  std::string method = fmt::format("{} engine; {}", model.engine(), model.describe(options));
  const auto add = [&](std::string_view name, const auto& value) {
    method += fmt::format("; {} {}", name, value);
  };
  if (options.beam > 1) add("beam", options.beam);
  if (options.max_len > 0) add("cap", options.max_len);
  if (options.max_len == kAutoMaxLen) add("cap", "auto");
  if (!options.prefix.empty()) add("prefix", excerpt(options.prefix));
  if (options.lexicon != Lexicon()) add("lexicon", options.lexicon.file());
  if (options.loop_guard) add("with", "the loop guard");
  return method;
}

Outputs run_model(const std::string& name, const TestData& data, EvalOptions options) {
  options.load.progress = options.translate.progress = options.progress;
  options.translate.tokens = options.translate.spans = false;
  const Model model(name, options.load);
  TranslationStream stream = model.stream(options.translate);
  for (const Record& row : data.rows) {
    try {
      stream.add(row.input, {.prefix = row.prefix});
    } catch (const InputError& error) {
      refuse(data.file_of(row), "line {}: {}", row.line, error.what());
    }
  }
  Outputs outputs{
      .texts = {}, .warnings = model.warnings(), .method = method_of(model, options.translate)};
  if (options.translate.beam > 1)
    std::ranges::copy(model.score_warnings(), std::back_inserter(outputs.warnings));
  CutOutputs cut;
  std::size_t answered = 0;
  while (stream.size() > 0) {
    Translation translation = stream.next();
    cut.add(translation);
    answered += translation.model_pieces + translation.lexicon_words;
    outputs.texts.push_back(std::move(translation.output));
  }
  if (answered == 0) {
    outputs.warnings.emplace_back(
        "the inputs have no word for it to answer, so all were copied; check that this is the "
        "right model");
  }
  outputs.capped = cut.capped();
  std::ranges::copy(cut.warnings(), std::back_inserter(outputs.warnings));
  return outputs;
}

/// Of the outputs that are right but for what nobody sees.
void warn_of_unseen_differences(const TestData& data, Outputs& outputs) {
  const auto warn = [&](const auto& leveled, std::string_view difference) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < data.rows.size(); ++i) {
      const std::vector<std::string>& golds = data.rows[i].targets;
      if (std::ranges::count(golds, outputs.texts[i]) > 0) continue;
      count += std::ranges::count(golds, leveled(outputs.texts[i]), leveled) > 0 ? 1 : 0;
    }
    if (count == 0) return;
    outputs.warnings.push_back(
        fmt::format("{} outputs differ from their gold only in {}, and count as wrong; make the "
                    "two agree in that if it is not meant",
                    count, difference));
  };
  warn(to_nfc, "Unicode's normal form");
  warn(trim, "white space at an end");
}

Evaluation evaluation_of(const std::string& name, Outputs outputs, const TestData& data,
                         const EvalOptions& options) {
  warn_of_unseen_differences(data, outputs);
  ScoreSheet sheet = data.score(outputs.texts, options.progress);
  EvalResult result;
  result.name = name;
  result.method = outputs.method;
  result.samples = data.rows.size();
  result.capped_rows = outputs.capped;
  result.scores = sheet.totals(options.scoring.convention);
  result.failures = missed_limits(result.scores, options.scoring);
  result.warnings = data.warnings;
  std::ranges::move(outputs.warnings, std::back_inserter(result.warnings));
  return {std::move(result), std::move(outputs.texts), std::move(sheet)};
}

}  // namespace

std::vector<EvalResult> evaluate(const EvalOptions& options) {
  check_eval_options(options);
  std::optional<AtomicFile> report = open_report(options.report);
  const TestData data(options.test_data, options.limit, {kMaxScoredBytes, kMaxScoredBytes},
                      {.progress = options.progress, .notes_spaces = options.translate.raw});
  // Files come first, so that a slip in one shows before the long work.
  std::vector<Evaluation> all;
  for (const fs::path& path : options.predictions.paths()) {
    if (!path.empty())
      all.push_back(evaluation_of(path, read_predictions(path, data, options), data, options));
  }
  const std::size_t files = all.size();
  for (std::size_t i = 0; const EvalOptions& own : options_by_model(options)) {
    const std::string& model = options.models[i++];
    all.insert(all.end() - files, evaluation_of(model, run_model(model, data, own), data, options));
    trim_heap();
  }

  Meter meter(options.progress, "resampling", 0);
  std::vector<EvalResult> results;
  for (Evaluation& one : all) {
    if (!results.empty()) {
      one.result.baseline = all[0].result.name;
      one.result.comparisons = one.sheet.compare_with(all[0].sheet, meter);
    }
    results.push_back(one.result);
  }
  if (report) {
    report->write(eval_report(all, data, meter));
    report->commit();
  }
  return results;
}

std::string to_json(const EvalResult& result) {
  OrderedJson json{{"name", result.name}, {"samples", result.samples}};
  if (!result.method.empty()) json["method"] = result.method;
  json.update(scores_json(result.scores));
  if (!result.baseline.empty()) json["vs"]["name"] = result.baseline;
  for (const auto& [score, by] : result.comparisons) {
    json["vs"][to_string(score)] = {{"delta", by.delta},
                                    {"ci95", {by.ci95_low, by.ci95_high}},
                                    {"p_leq0", by.p_leq0},
                                    {"n", by.n}};
  }
  json.update({{"capped_rows", result.capped_rows},
               {"passed", result.passed()},
               {"failures", result.failures},
               {"warnings", result.warnings}});
  return dump_json(json);
}

}  // namespace imf
