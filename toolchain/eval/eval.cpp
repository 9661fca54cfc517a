#include "imf/eval.hpp"

#include <algorithm>

#include "api/options.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/platform.hpp"
#include "catalog/resolve.hpp"
#include "eval/cut_outputs.hpp"
#include "eval/eval_report.hpp"
#include "eval/predictions.hpp"
#include "package/package.hpp"
#include "report/report_file.hpp"
#include "score/limits.hpp"
#include "system/output.hpp"

namespace imf {
namespace {

void check_eval_options(const EvalOptions& options) {
  if (options.models.empty() && options.predictions.paths.empty())
    throw UsageError("name a zip to score, or a file of its outputs with `predictions`");
  if (options.test_data.paths.empty())
    throw UsageError("name the pairs to score on with `test_data`");
  check_limits(options.scoring);
  check_input("", options.translate);
  std::vector<fs::path> inputs = options.test_data.all_paths();
  std::ranges::copy(options.predictions.all_paths(), std::back_inserter(inputs));
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("only one file can be standard input");
  inputs.insert(inputs.end(), options.models.begin(), options.models.end());
  inputs.emplace_back(options.translate.lexicon.file());
  require_no_overwrite({options.report}, inputs);
}

/// Returns the options for each model. Models of both kinds may be compared, and each then gets
/// only the options that apply to it.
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

/// Describes the engine, the profile, and the options that affect the answers.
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
  Outputs outputs{.texts = {},
                  .warnings = model.warnings(),
                  .method = method_of(model, options.translate),
                  .model = model.id() + " in " + model.precision(),
                  .digest = model.digest()};
  if (options.translate.beam > 1)
    std::ranges::copy(model.score_warnings(), std::back_inserter(outputs.warnings));
  CutOutputs cut;
  std::size_t answered = 0;
  while (stream.size() > 0) {
    Translation translation = stream.next();
    cut.add(translation);
    answered += translation.model_pieces + translation.lexicon_words;
    outputs.texts.push_back(std::move(translation.output));
    std::vector<std::string>& others = outputs.runners_up.emplace_back();
    for (std::size_t i = 1; i < translation.n_best.size(); ++i)
      others.push_back(translation.n_best[i].output);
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

double top_k_accuracy(const Outputs& outputs, const TestData& data) {
  const auto leveled = [&](const std::string& text) { return data.rules.leveled(text); };
  std::size_t found = 0;
  for (std::size_t i = 0; i < data.rows.size(); ++i) {
    const auto is_right = [&](const std::string& output) {
      return std::ranges::count(data.rows[i].targets, leveled(output), leveled) > 0;
    };
    found +=
        is_right(outputs.texts[i]) || std::ranges::any_of(outputs.runners_up[i], is_right) ? 1 : 0;
  }
  return four_decimals(100 * static_cast<double>(found) / static_cast<double>(data.rows.size()));
}

/// Rows with one input become one item, unless saved outputs answer them differently.
void join_variants(TestData& data, std::vector<Outputs>& saved, const EvalOptions& options) {
  const std::vector<std::size_t> firsts = data.first_variants();
  const auto goes_by_row = [&](const Outputs& own) {
    return !std::ranges::equal(own.texts, firsts, {}, {},
                               [&](std::size_t row) { return own.texts[row]; });
  };
  if (const auto odd = std::ranges::find_if(saved, goes_by_row); odd != saved.end()) {
    if (options.models.empty() && std::ranges::all_of(saved, goes_by_row)) return;
    refuse(options.predictions.paths[odd - saved.begin()],
           "has different outputs for one input, unlike what it is compared with; score it alone, "
           "or count each row by itself with `raw=true`");
  }
  data.join_variants(firsts);
  for (Outputs& own : saved) {
    own.texts = of_first_variants(std::move(own.texts), firsts);
    own.runners_up = of_first_variants(std::move(own.runners_up), firsts);
  }
}

/// A zip that names no script has only guessed its task, so for such a zip the marks in the gold
/// decide.
void give_inputs_to_gold(TestData& data, const EvalOptions& options) {
  bool are_diacritizers = true;
  for (const std::string& model : options.models) {
    const Package package(resolve_model(model, options.load.index, options.progress).path);
    const Metadata& metadata = package.metadata();
    if (metadata.task == "diacritization") continue;
    are_diacritizers = false;
    if (metadata.source_script == "Zyyy") continue;
    refuse(data.name,
           "has one text in each row, and {} is no diacritizer; name the file of inputs with "
           "`inputs`, or say how its rows are split with `separator` or `format=dict`",
           model);
  }
  data.strip_marks_for_inputs(are_diacritizers);
}

Evaluation evaluation_of(const std::string& name, Outputs outputs, const TestData& data,
                         const EvalOptions& options) {
  ScoreSheet sheet = data.score(outputs.texts, options.progress);
  EvalResult result;
  result.name = name;
  result.method = outputs.method;
  result.samples = data.rows.size();
  result.capped_rows = outputs.capped;
  result.scores = sheet.totals(options.scoring.convention);
  result.n_best = options.translate.n_best;
  if (result.n_best > 1) result.top_k_accuracy = top_k_accuracy(outputs, data);
  result.failures = missed_limits(result.scores, options.scoring);
  result.warnings = std::move(outputs.warnings);
  return {std::move(result), std::move(outputs.texts), std::move(sheet), outputs.model,
          outputs.digest};
}

std::vector<EvalResult> score_all(const EvalOptions& options) {
  check_eval_options(options);
  std::optional<AtomicFile> report = open_report(options.report);
  TestData data(options.test_data, options.limit, {kMaxScoredBytes, kMaxScoredBytes},
                {.is_raw = options.translate.raw, .phonemes = options.scoring.phonemes},
                options.progress);
  data.counts_each_row = options.translate.raw;
  if (data.is_gold_alone && !options.models.empty()) give_inputs_to_gold(data, options);
  // Files are read first, so that a mistake in one shows before the long work.
  const std::vector<fs::path>& paths = options.predictions.paths;
  std::vector<Outputs> saved;
  saved.reserve(paths.size());
  for (const fs::path& path : paths) saved.push_back(read_predictions(path, data, options));
  join_variants(data, saved, options);
  std::vector<Evaluation> all;
  all.reserve(paths.size() + options.models.size());
  for (std::size_t i = 0; i < paths.size(); ++i)
    all.push_back(evaluation_of(paths[i], std::move(saved[i]), data, options));
  const std::size_t files = all.size();
  for (std::size_t i = 0; const EvalOptions& own : options_by_model(options)) {
    const std::string& model = options.models[i++];
    all.insert(all.end() - files, evaluation_of(model, run_model(model, data, own), data, own));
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
    report->write(eval_report(all, data, options, meter));
    report->commit();
  }
  return results;
}

}  // namespace

std::vector<EvalResult> evaluate(const EvalOptions& options) {
  std::vector<EvalResult> results;
  with_report_of_failure(options.report, options.invocation, [&] { results = score_all(options); });
  return results;
}

std::string to_json(const EvalResult& result) {
  OrderedJson json{{"name", result.name}, {"samples", result.samples}};
  if (!result.method.empty()) json["method"] = result.method;
  json.update(scores_json(result.scores));
  if (result.top_k_accuracy)
    json.update({{"n_best", result.n_best}, {"top_k_accuracy", *result.top_k_accuracy}});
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
