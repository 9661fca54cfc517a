#include "eval/wrong_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/html.hpp"
#include "score/limits.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

/// Above 0 if the row does harm to the score.
double harm_of(const ScoreSheet& sheet, std::size_t row, Score score) {
  return sheet.at(score == Score::exact_match ? Score::cer : score, row)
      .value_or(ErrorCount())
      .rate();
}

}  // namespace

std::pair<std::string, std::string> ScoredOutputs::compared_texts(std::size_t row) const {
  const std::string output = data.rules.leveled(outputs[row]);
  const std::u32string points = code_points(output);
  const auto closest =
      std::ranges::min_element(data.rows[row].targets, {}, [&](const std::string& gold) {
        return character_errors(points, code_points(data.rules.leveled(gold))).rate();
      });
  return {data.rules.leveled(*closest), output};
}

std::string place_html(const TestData& data, const Record& row) {
  std::string line = std::to_string(row.line);
  if (data.files.size() < 2) return line;
  const fs::path file = data.file_of(row);
  const auto namesakes = std::ranges::count(data.files, file.filename(), [](const auto& other) {
    return fs::path(other.first).filename();
  });
  return line + " <small>in " + name_html((namesakes > 1 ? file : file.filename()).string()) +
         "</small>";
}

std::string data_html(const TestData& data) {
  return fmt::format("{}: {} rows, with the digest <code>{:.16}</code>", name_html(data.name),
                     data.rows.size(), data.digest());
}

std::string limit_cell(const Scores& scores, Score score, double limit) {
  return figure_cell(
      scores.contains(score) ? fmt::format("{:.4f} %", scores.at(score).percent) : "no rows",
      missed_limit(scores, score, limit).empty() ? Tone::pass : Tone::fail);
}

std::string worst_rows(const ScoredOutputs& scored, Score score, std::string_view heading_end) {
  const auto harm = [&](std::size_t row) { return harm_of(scored.sheet, row, score); };
  std::vector<std::size_t> wrong;
  for (std::size_t row = 0; row < scored.data.rows.size(); ++row) {
    if (harm(row) > 0) wrong.push_back(row);
  }
  if (wrong.empty()) return {};
  std::ranges::stable_sort(wrong, std::greater(), harm);
  std::vector<Cells> rows;
  for (const std::size_t row : std::span(wrong).first(std::min(wrong.size(), kMostListed))) {
    const Record& pair = scored.data.rows[row];
    const auto [gold, output] = std::apply(mark_differences, scored.compared_texts(row));
    rows.push_back({place_html(scored.data, pair), escape_html(pair.input), gold, output});
  }
  return fmt::format("<h3>Worst rows{}: {} of the {} with errors</h3>\n", heading_end, rows.size(),
                     wrong.size()) +
         text_table({"Line", "Input", "Gold", "Output"}, rows);
}

std::string rows_behind_limits(const ScoredOutputs& scored, const ScoreOptions& options,
                               const Invocation& invocation) {
  const Scores scores = scored.sheet.totals(options.convention);
  std::string html;
  for (const auto& [score, limit] : options.limits) {
    if (missed_limit(scores, score, limit).empty()) continue;
    // A row that a score skips has no errors by that score. If most are skipped, CER ranks the
    // rows.
    const bool has_rows = scores.contains(score) && !is_mostly_passed_over(scores.at(score));
    html += worst_rows(scored, has_rows ? score : Score::cer,
                       " for " + message_html(limit_option(score, limit), invocation));
  }
  return html;
}

}  // namespace imf
