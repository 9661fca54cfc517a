#include "gate/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "eval/wrong_rows.hpp"
#include "gate/data_checks.hpp"
#include "gate/report_figures.hpp"
#include "package/provenance.hpp"
#include "report/html.hpp"

namespace imf {
namespace {

/// Zips that share a file name go by their paths.
Cells zip_names(const std::vector<Candidate>& zips) {
  Cells names;
  for (const Candidate& zip : zips) {
    const auto namesakes = std::ranges::count(
        zips, zip.name.filename(), [](const Candidate& other) { return other.name.filename(); });
    names.push_back(name_html((namesakes > 1 ? zip.name : zip.name.filename()).string()));
  }
  return names;
}

std::string zip_description(const Candidate& zip, const Verdict& verdict) {
  const Metadata& metadata = zip.package->metadata();
  std::string html = fmt::format("{}: {} in {}, on ONNX Runtime{}.", name_html(zip.name.string()),
                                 escape_html(metadata.id), to_string(verdict.result.precision),
                                 verdict.result.native ? " and on the native engine" : "");
  html +=
      fmt::format("<br>metadata.yaml had the digest <code>{}</code>, before any pass was recorded",
                  zip.package->digest());
  for (const auto& [member, digest, is_quoted] : graph_digests(metadata).entries)
    html += fmt::format("<br>{} has the digest <code>{}</code>", escape_html(member),
                        escape_html(digest.value_or("")));
  return html;
}

Facts run_facts(const GateRun& run) {
  const GateReference& reference = run.reference;
  Facts facts{
      {"Reference",
       fmt::format("The {} {}, whose weights have {}", reference.role, name_html(reference.name),
                   reference.weights_digest.empty()
                       ? "no recorded digest"
                       : "the digest <code>" + escape_html(reference.weights_digest) + "</code>")},
      {"Test data", data_html(run.data)}};
  if (reference.kind->takes("max_len")) {
    const std::string cap = run.max_len == kAutoMaxLen ? "auto" : std::to_string(run.max_len);
    facts.emplace_back("Decoding", message_html("Greedy and raw, with `max_len=" + cap + "`",
                                                run.options.invocation));
  }
  return facts;
}

/// A histogram of the margins on a log axis, with each flip marked below it.
std::string margin_plot(const Verdict& verdict, const std::string& name) {
  constexpr int kLeft = 15, kWidth = 300, kBaseline = 100, kTallest = 80, kBins = 50;
  constexpr int kLowestPower = -3, kDecades = 5;
  const auto place = [&](double margin) {
    return std::clamp((std::log10(margin) - kLowestPower) / kDecades, 0.0, 0.9999);
  };
  std::array<double, kBins> bins{};
  for (const float margin : verdict.margins)
    ++bins.at(static_cast<std::size_t>(place(margin) * kBins));

  std::string svg =
      R"(<svg viewBox="0 0 330 150" role="img" aria-label="Margins, with flips marked">)";
  for (int bin = 0; bin < kBins; ++bin) {
    const double height = std::ceil(kTallest * bins.at(bin) / std::ranges::max(bins));
    svg += fmt::format(R"(<rect x="{}" y="{}" width="5" height="{}" fill="#8ea3c4"/>)",
                       kLeft + bin * kWidth / kBins, kBaseline - height, height);
  }
  const double threshold = verdict.result.margins.margin_p10;
  std::set<std::pair<int, bool>> marks;  // Flips that would overlap are drawn once.
  for (const float margin : verdict.flipped_margins)
    marks.emplace(kLeft + place(margin) * kWidth, margin >= threshold);
  for (const auto& [x, is_confident] : marks) {
    svg += fmt::format(R"(<path d="M{} 104v{}" stroke="{}" stroke-width="1.5"/>)", x,
                       is_confident ? 18 : 11, is_confident ? "#c01818" : "#d98a00");
  }
  svg += fmt::format(R"(<path d="M{0:.1f} 16V124" stroke="#1c2330" stroke-dasharray="3 3"/>)"
                     R"(<text x="{1:.1f}" y="11" text-anchor="middle">10th percentile</text>)",
                     kLeft + place(threshold) * kWidth,
                     std::clamp(kLeft + place(threshold) * kWidth, 45.0, 285.0));
  for (int decade = 0; decade <= kDecades; ++decade) {
    svg += fmt::format(R"(<text x="{}" y="138" text-anchor="middle">{:g}</text>)",
                       kLeft + decade * kWidth / kDecades, std::pow(10, kLowestPower + decade));
  }
  return fmt::format("<div><h3>{}</h3>{}</svg></div>\n", name, svg);
}

Cells start_of_row(const Record& row, const TestData& data) {
  return {place_html(data, row), escape_html(row.input),
          escape_html(fmt::to_string(fmt::join(row.targets, " | ")))};
}

std::string differing_rows(const Verdict& verdict, const TestData& data) {
  std::vector<Cells> rows;
  for (const RankedRow& one : verdict.most_differing) {
    const auto [reference, output] = mark_differences(one.reference, one.output);
    Cells& row = rows.emplace_back(start_of_row(*one.row, data));
    row.insert(row.end(), {reference, output});
  }
  const std::size_t count = verdict.result.token_mismatches;
  return fmt::format("<h3>{} of {} rows differ from the reference{}</h3>\n", count,
                     verdict.result.samples,
                     rows.size() < count ? fmt::format(", the worst {} shown", rows.size()) : "") +
         text_table({"Line", "Input", "Gold", "Reference", "Zip"}, rows);
}

std::string ranked_rows(std::string_view heading, const std::string& measure,
                        const std::vector<RankedRow>& ranked, const TestData& data) {
  std::vector<Cells> rows;
  rows.reserve(ranked.size());
  for (const RankedRow& one : ranked)
    rows.emplace_back(start_of_row(*one.row, data)).push_back(fmt::format("{:.4g}", one.harm));
  return fmt::format("<h3>{}</h3>\n", heading) +
         text_table({"Line", "Input", "Gold", measure}, rows);
}

/// Quality limits count rows with one input as one item.
std::string rows_against_gold(const Verdict& verdict, const GateRun& run) {
  const std::vector<std::size_t> firsts = run.data.first_variants();
  TestData items = run.data;
  items.join_variants(firsts);
  const std::vector<std::string> outputs = of_first_variants(verdict.outputs, firsts);
  return rows_behind_limits({items, outputs, items.score(outputs, run.progress)},
                            run.options.scoring, run.options.invocation);
}

std::string rows_of(const Verdict& verdict, const std::string& name, const GateRun& run) {
  if (verdict.margins.empty()) return {};
  const ParityResult& result = verdict.result;
  constexpr std::array kWays{"on ONNX Runtime", "with decoder-kv.onnx", "on the native engine"};
  std::string html =
      fmt::format("<h2>{} {}</h2>\n", name, kWays.at(static_cast<std::size_t>(verdict.way)));
  if (!verdict.outputs.empty()) html += rows_against_gold(verdict, run);
  html += differing_rows(verdict, run.data);
  if (std::max({result.confident_flip_rate, result.plain_confident_flip_rate,
                result.stepped_confident_flip_rate}) > kConfidentFlipLimit)
    html += ranked_rows("Rows with the most flips", "Flips", verdict.most_flipped, run.data);
  if (result.precision == Precision::fp32 && result.margins.kld_mean > kFp32KldLimit)
    html += ranked_rows("Rows that diverge most", "Mean KL", verdict.most_divergent, run.data);
  return html;
}

/// If another way fails just as the declared one does, listing its rows would only repeat them.
bool fails_by_itself(const Verdict& further, const Verdict& zip) {
  const auto without_figures = [](std::string failure) {
    std::erase_if(failure, [](char c) { return c >= '0' && c <= '9'; });
    return failure;
  };
  return std::ranges::any_of(further.result.failures, [&](const std::string& failure) {
    return std::ranges::count(zip.result.failures, without_figures(failure), without_figures) == 0;
  });
}

std::string rows_over_cap(const GateRun& run) {
  if (cap_failure(run).empty()) return {};
  std::vector<Cells> rows;
  for (const Record& row : run.data.rows) {
    if (rows.size() < kMostListed && is_over_cap(row, run.max_len))
      rows.push_back(start_of_row(row, run.data));
  }
  return "<h2>The first gold texts that are over the length cap</h2>\n" +
         text_table({"Line", "Input", "Gold"}, rows);
}

}  // namespace

std::string html_report(const std::vector<Candidate>& candidates,
                        const std::vector<Verdict>& verdicts, const GateRun& run) {
  const Cells names = zip_names(candidates);
  MessageLists messages(run.options.invocation);
  Facts facts = run_facts(run);
  std::string plots, rows = rows_over_cap(run);
  std::size_t failed = 0;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const Verdict& verdict = verdicts[i];
    failed += verdict.result.passed() ? 0 : 1;
    messages.add(names[i], verdict.result.failures, verdict.result.warnings);
    facts.emplace_back(names[i], zip_description(candidates[i], verdict));
    if (!verdict.margins.empty()) plots += margin_plot(verdict, names[i]);
    rows += rows_of(verdict, names[i], run);
    for (const Verdict& further : verdict.further) {
      if (fails_by_itself(further, verdict)) rows += rows_of(further, names[i], run);
    }
  }
  std::string body = messages.failures() + gate_figures(verdicts, names, run) +
                     messages.warnings() + how_it_was_run(run.options.invocation, facts) + rows;
  if (!plots.empty()) {
    body += R"(<h2>Margins</h2>
<p class="note">A margin is the reference's best logit minus its second. Bars count positions by margin.
Each stroke below is a flip, where the zip chose another token: short and amber for a near tie,
long and red for a confident one.</p>
<div class="plots">
)" + plots + "</div>\n";
  }
  if (failed == 0) return report_page(Tone::pass, "Passed: every zip is within its limits", body);
  return report_page(Tone::fail,
                     fmt::format("Failed: {} of {} must not be released", failed, verdicts.size()),
                     body);
}

}  // namespace imf
