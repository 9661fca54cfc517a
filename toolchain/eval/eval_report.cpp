#include "eval/eval_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "report/alignment.hpp"
#include "report/html.hpp"
#include "report/page.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

constexpr std::size_t kMostListed = 20;

std::string name_of(const Evaluation& one) {
  return "<bdi>" + escape_html(one.result.name) + "</bdi>";
}

std::string score_cell(const EvalResult& result, Score score) {
  if (!result.scores.contains(score)) return "<td>no rows</td>";
  const ScoreValue& value = result.scores.at(score);
  std::string html = fmt::format("<td>{:.4f} %", value.percent);
  if (result.comparisons.contains(score)) {
    const Comparison& by = result.comparisons.at(score);
    html += fmt::format(" ({:+.2f}; {:+.2f} to {:+.2f})", by.delta, by.ci95_low, by.ci95_high);
  }
  return html + fmt::format("<br><small>{}; {}</small></td>", to_string(value.convention),
                            escape_html(value.units));
}

std::string score_table(const std::vector<Evaluation>& all) {
  std::string html = "<table class=\"figures\"><thead><tr><th></th>";
  for (const Evaluation& one : all) html += "<th>" + name_of(one) + "</th>";
  html += "</tr></thead><tbody>\n";
  Scores shown;
  for (const Evaluation& one : all)
    shown.insert(one.result.scores.begin(), one.result.scores.end());
  for (const auto& [score, value] : shown) {
    html += "<tr><th>" + to_string(score) + "</th>";
    for (const Evaluation& one : all) html += score_cell(one.result, score);
    html += "</tr>\n";
  }
  const auto best =
      std::ranges::max_element(all, {}, [](const Evaluation& one) { return one.result.n_best; });
  if (best->result.n_best > 1) {
    html += fmt::format("<tr><th>top_{}</th>", best->result.n_best);
    for (const Evaluation& one : all) {
      const std::optional<double>& share = one.result.top_k_accuracy;
      html += share ? fmt::format("<td>{:.4f} %</td>", *share) : "<td>no rows</td>";
    }
    html += "</tr>\n";
  }
  html += "</tbody></table>\n";
  if (all.size() == 1) return html;
  return html +
         "<p class=\"note\">In brackets: the mean difference per row from the first model, and its "
         "95 % interval by a paired bootstrap.</p>\n";
}

/// The closest gold and the output, as they were compared.
std::pair<std::string, std::string> compared_texts(const Evaluation& one, const TestData& data,
                                                   std::size_t row) {
  const std::string output = data.rules.leveled(one.outputs[row]);
  const std::u32string points = code_points(output);
  const auto closest =
      std::ranges::min_element(data.rows[row].targets, {}, [&](const std::string& gold) {
        return character_errors(points, code_points(data.rules.leveled(gold))).rate();
      });
  return {data.rules.leveled(*closest), output};
}

/// By what the gold has, and what the output has in its place.
using Confusions = std::map<std::pair<std::string, std::string>, std::size_t>;

void count_confusions(const std::string& gold, const std::string& output, Confusions& counts) {
  // A longer stretch is a lost place or a loop, and says nothing of single letters.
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

/// With its code points, since marks and spaces are hard to tell apart.
std::string spelled_out(const std::string& text) {
  std::string codes;
  for (const char32_t point : code_points(text))
    codes += fmt::format(" U+{:04X}", static_cast<std::uint32_t>(point));
  return fmt::format("{} <small dir=\"ltr\">{}</small>", escape_html(text),
                     text.empty() ? "nothing" : codes);
}

std::string confusion_table(const Confusions& counts) {
  if (counts.empty()) return {};
  std::vector<std::pair<Confusions::key_type, std::size_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  ranked.resize(std::min(ranked.size(), kMostListed));
  std::string html =
      "<h3>Commonest confusions</h3>\n<table "
      "class=\"rows\"><tr><th>Times</th><th>Gold</th><th>Output</th></tr>\n";
  for (const auto& [texts, count] : ranked)
    html += text_row(std::to_string(count), {"<bdi>" + spelled_out(texts.first) + "</bdi>",
                                             "<bdi>" + spelled_out(texts.second) + "</bdi>"});
  return html + "</table>\n";
}

std::string mistakes_of(const Evaluation& one, const TestData& data, Meter& meter) {
  const auto errors_in = [&](std::size_t row) {
    return one.sheet.at(Score::cer, row).value_or(ErrorCount());
  };
  std::vector<std::size_t> wrong;
  Confusions confusions;
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    if (errors_in(row).errors == 0) continue;
    wrong.push_back(row);
    const auto [gold, output] = compared_texts(one, data, row);
    count_confusions(gold, output, confusions);
    meter.tick();
  }
  std::string html = fmt::format("<h2>{}: {} of {} rows are wrong</h2>\n", name_of(one),
                                 wrong.size(), data.rows.size());
  if (wrong.empty()) return html;
  std::ranges::stable_sort(wrong, std::greater(),
                           [&](std::size_t row) { return errors_in(row).rate(); });
  wrong.resize(std::min(wrong.size(), kMostListed));
  html += confusion_table(confusions) +
          "<h3>Worst rows, by CER</h3>\n<table "
          "class=\"rows\"><tr><th>Line</th><th>Input</th><th>Gold</th><th>Output</th></tr>\n";
  for (const std::size_t row : wrong) {
    const Record& pair = data.rows[row];
    const auto [gold, output] = std::apply(mark_differences, compared_texts(one, data, row));
    html += text_row(data.place_of(pair), {escape_html(pair.input), gold, output});
  }
  return html + "</table>\n";
}

}  // namespace

std::string eval_report(const std::vector<Evaluation>& evaluations, const TestData& data,
                        Meter& meter) {
  std::string messages, methods, mistakes;
  for (const Evaluation& one : evaluations) {
    messages += message_items(name_of(one), one.result.failures, one.result.warnings);
    if (!one.result.method.empty()) {
      methods +=
          fmt::format(" {} was run on the {}.", name_of(one), escape_html(one.result.method));
    }
    mistakes += mistakes_of(one, data, meter);
  }
  return fmt::format(
      "{}<h1>Scores on <bdi>{}</bdi></h1>\n<p class=\"note\">{} rows. imf "
      "{}.{}</p>\n<ul>\n{}</ul>\n{}{}</body></html>\n",
      page_start("Scores"), escape_html(data.name), data.rows.size(), version(), methods, messages,
      score_table(evaluations), mistakes);
}

}  // namespace imf
