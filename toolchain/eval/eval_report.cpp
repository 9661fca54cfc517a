#include "eval/eval_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "eval/wrong_rows.hpp"
#include "report/alignment.hpp"
#include "report/html.hpp"
#include "score/limits.hpp"

namespace imf {
namespace {

using Evaluations = std::vector<Evaluation>;

Cells names_of(const Evaluations& all) {
  Cells names;
  for (const Evaluation& one : all) names.push_back(name_html(one.result.name));
  return names;
}

std::string limit_table(const Evaluations& all, const EvalOptions& options) {
  std::vector<Cells> rows;
  for (const auto& [score, limit] : options.scoring.limits) {
    Cells& row =
        rows.emplace_back(Cells{message_html(limit_option(score, limit), options.invocation)});
    for (const Evaluation& one : all) row.push_back(limit_cell(one.result.scores, score, limit));
  }
  if (!rows.empty()) return figure_table("Limits", names_of(all), rows);
  return "<p>" +
         message_html("For a pass or a failure, give a limit, such as `cer_max=5`.",
                      options.invocation) +
         "</p>\n";
}

std::string score_cell(const EvalResult& result, Score score) {
  if (!result.scores.contains(score)) return figure_cell("no rows");
  const ScoreValue& value = result.scores.at(score);
  std::string html = fmt::format("{:.4f} %", value.percent);
  if (result.comparisons.contains(score)) {
    const Comparison& by = result.comparisons.at(score);
    html += fmt::format(" ({:+.2f}; {:+.2f} to {:+.2f})", by.delta, by.ci95_low, by.ci95_high);
  }
  return figure_cell(fmt::format("{}<br><small>{}; {}</small>", html, to_string(value.convention),
                                 escape_html(value.units)));
}

std::string score_table(const Evaluations& all, int n_best) {
  Scores shown;
  for (const Evaluation& one : all)
    shown.insert(one.result.scores.begin(), one.result.scores.end());
  std::vector<Cells> rows;
  for (const auto& [score, value] : shown) {
    Cells& row = rows.emplace_back(Cells{to_string(score)});
    for (const Evaluation& one : all) row.push_back(score_cell(one.result, score));
  }
  if (n_best > 1) {
    Cells& row = rows.emplace_back(Cells{fmt::format("top_{}", n_best)});
    for (const Evaluation& one : all) {
      const std::optional<double>& share = one.result.top_k_accuracy;
      row.push_back(figure_cell(share ? fmt::format("{:.4f} %", *share) : "no rows"));
    }
  }
  std::string html = figure_table("Scores", names_of(all), rows);
  if (all.size() == 1) return html;
  return html +
         "<p class=\"note\">In brackets: the mean difference per row from the first model, and its "
         "95 % interval by a paired bootstrap.</p>\n";
}

/// Counts, keyed by what the gold has and what the output has in its place.
using Confusions = std::map<std::pair<std::string, std::string>, std::size_t>;

void count_confusions(const std::string& gold, const std::string& output, Confusions& counts) {
  // A longer stretch is a misalignment or a loop, and says nothing about single letters.
  constexpr std::size_t kLongestConfusion = 3;
  for (const auto& [shared, wanted, written] : align(gold, output)) {
    if (std::max(wanted.size(), written.size()) > kLongestConfusion) continue;
    if (wanted.size() != written.size()) {
      ++counts[{fmt::to_string(fmt::join(wanted, "")), fmt::to_string(fmt::join(written, ""))}];
      continue;
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) ++counts[{wanted[i], written[i]}];
  }
}

/// Shows the text with its code points, since marks and spaces are hard to tell apart.
std::string spelled_out(const std::string& text) {
  return fmt::format("<bdi>{} <small dir=\"ltr\">{}</small></bdi>", escape_html(text),
                     text.empty() ? "nothing" : codes_of(text));
}

std::string confusion_table(const Confusions& counts) {
  if (counts.empty()) return {};
  std::vector<std::pair<Confusions::key_type, std::size_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<Cells> rows;
  for (const auto& [texts, count] : std::span(ranked).first(std::min(ranked.size(), kMostListed)))
    rows.push_back({std::to_string(count), spelled_out(texts.first), spelled_out(texts.second)});
  return "<h3>Commonest confusions</h3>\n" + text_table({"Times", "Gold", "Output"}, rows);
}

std::string mistakes_of(const Evaluation& one, const TestData& data, const EvalOptions& options,
                        Meter& meter) {
  const ScoredOutputs scored{data, one.outputs, one.sheet};
  std::size_t wrong = 0;
  Confusions confusions;
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    if (one.sheet.at(Score::cer, row).value_or(ErrorCount()).errors == 0) continue;
    ++wrong;
    const auto [gold, output] = scored.compared_texts(row);
    count_confusions(gold, output, confusions);
    meter.tick();
  }
  return fmt::format("<h2>{}: {} of {} rows are wrong</h2>\n", name_html(one.result.name), wrong,
                     data.rows.size()) +
         confusion_table(confusions) +
         (one.result.passed() ? worst_rows(scored, Score::cer, ", by CER")
                              : rows_behind_limits(scored, options.scoring, options.invocation));
}

std::string description_of(const Evaluation& one) {
  if (one.result.method.empty()) return "A file of saved outputs.";
  return fmt::format("{}, whose metadata.yaml has the digest <code>{}</code>. Run on the {}.",
                     escape_html(one.model), one.digest, escape_html(one.result.method));
}

}  // namespace

std::string eval_report(const Evaluations& evaluations, const TestData& data,
                        const EvalOptions& options, Meter& meter) {
  MessageLists messages(options.invocation);
  Facts facts{{"Test data", data_html(data)}};
  std::string mistakes;
  std::size_t failed = 0;
  for (const Evaluation& one : evaluations) {
    failed += one.result.passed() ? 0 : 1;
    messages.add(name_html(one.result.name), one.result.failures, one.result.warnings);
    facts.emplace_back(name_html(one.result.name), description_of(one));
    mistakes += mistakes_of(one, data, options, meter);
  }
  const std::string body = messages.failures() + limit_table(evaluations, options) +
                           score_table(evaluations, options.translate.n_best) +
                           messages.warnings() + how_it_was_run(options.invocation, facts) +
                           mistakes;
  if (options.scoring.limits.empty())
    return report_page(Tone::plain, "Scored, with no limit to meet", body);
  if (failed == 0) return report_page(Tone::pass, "Passed: every limit is met", body);
  return report_page(
      Tone::fail,
      evaluations.size() == 1
          ? "Failed: a limit is missed"
          : fmt::format("Failed: a limit is missed by {} of {} models", failed, evaluations.size()),
      body);
}

}  // namespace imf
