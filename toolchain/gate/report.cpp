#include "gate/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "package/kind_rules.hpp"
#include "package/metadata_rules.hpp"
#include "report/html.hpp"
#include "report/page.hpp"

namespace imf {
namespace {

std::string title_of(const Verdict& verdict) {
  return "<bdi>" + escape_html(verdict.result.zip.filename().string()) + "</bdi>";
}

std::string reasons(const std::vector<Verdict>& verdicts) {
  std::string items;
  for (const Verdict& verdict : verdicts)
    items += message_items(title_of(verdict), verdict.result.failures, verdict.result.warnings);
  return items.empty() ? "" : "<ul>\n" + items + "</ul>\n";
}

std::string cell(const std::string& text, bool is_over = false) {
  return fmt::format("<td{}>{}</td>", is_over ? " class=\"fail\"" : "", text);
}

std::string flip_cell(double rate) {
  return cell(fmt::format("{:.2f} % <small>(max 1 %)</small>", 100 * rate),
              rate > kConfidentFlipLimit);
}

std::string figures(const std::vector<Verdict>& verdicts, const ModelKind& kind) {
  using Result = const ParityResult&;
  std::string html = "<h2>Figures</h2>\n<table class=\"figures\"><thead><tr><th></th>";
  for (const Verdict& verdict : verdicts) html += "<th>" + title_of(verdict) + "</th>";
  html += "</tr></thead><tbody>\n<tr><th>Verdict</th>";
  for (const Verdict& verdict : verdicts) {
    html += verdict.result.passed() ? "<td class=\"pass\">passed</td>" : cell("failed", true);
  }
  const auto row = [&](std::string_view label, const std::function<std::string(Result)>& figure) {
    html += fmt::format("</tr>\n<tr><th>{}</th>", label);
    for (const Verdict& verdict : verdicts)
      html += verdict.margins.empty() ? cell("not run") : figure(verdict.result);
  };
  row("Samples", [](Result r) {
    return cell(fmt::format("{} <small>(min {})</small>", r.samples, kMinParitySamples),
                r.samples < kMinParitySamples);
  });
  const std::string score = GatedFigures(verdicts[0].result).label;
  row(score + " of the reference",
      [](Result r) { return cell(fmt::format("{:.4f} %", GatedFigures(r).reference)); });
  row(score + " on ONNX Runtime",
      [](Result r) { return cell(fmt::format("{:.4f} %", GatedFigures(r).zip)); });
  row("Difference, in points", [&](Result r) {
    const double delta = GatedFigures(r).delta, limit = rules_of(kind).delta_limit(r.precision);
    return cell(fmt::format("{:.4f} <small>(max {})</small>", delta, limit_text(limit)),
                delta > limit);
  });
  row("Rows that differ", [](Result r) { return cell(std::to_string(r.token_mismatches)); });
  row("Flipped positions", [](Result r) {
    return cell(fmt::format("{} of {}", r.margins.flipped_tokens, r.margins.tokens));
  });
  const bool decodes = kind.takes("decoder");
  row(decodes ? "Confident flips, gold text fed" : "Confident flips",
      [](Result r) { return flip_cell(r.confident_flip_rate); });
  if (decodes) {
    row("Confident flips, decoder.onnx",
        [](Result r) { return flip_cell(r.plain_confident_flip_rate); });
    row("Confident flips, greedy decoding",
        [](Result r) { return flip_cell(r.greedy_confident_flip_rate); });
  }
  row("Mean KL divergence",
      [](Result r) { return cell(fmt::format("{:.1e}", r.margins.kld_mean)); });
  const auto native_row = [&](std::string_view label,
                              const std::function<std::string(Result)>& figure) {
    row(label, [&](Result r) { return r.native ? figure(r) : cell("not run"); });
  };
  if (std::ranges::any_of(verdicts, [](const Verdict& v) { return v.result.native.has_value(); })) {
    native_row(score + " on the native engine",
               [](Result r) { return cell(fmt::format("{:.4f} %", GatedFigures(r).native)); });
    native_row("Rows that differ, native",
               [](Result r) { return cell(std::to_string(r.native->token_mismatches)); });
    native_row("Confident flips, native",
               [](Result r) { return flip_cell(r.native->confident_flip_rate); });
    if (decodes)
      native_row("Confident flips, native greedy decoding",
                 [](Result r) { return flip_cell(r.native->greedy_confident_flip_rate); });
  }
  return html + "</tr></tbody></table>\n";
}

/// A histogram of the margins on a log axis, with each flip marked below it.
std::string margin_plot(const Verdict& verdict) {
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
  return fmt::format("<div><h3>{}</h3>{}</svg></div>\n", title_of(verdict), svg);
}

std::string worst_rows(const Verdict& verdict) {
  std::string html = fmt::format("<h3>{}: {} of {} rows differ{}</h3>\n", title_of(verdict),
                                 verdict.result.token_mismatches, verdict.result.samples,
                                 verdict.worst.size() < verdict.result.token_mismatches
                                     ? fmt::format(", the worst {} shown", verdict.worst.size())
                                     : "");
  if (verdict.worst.empty()) return html;
  html +=
      "<table "
      "class=\"rows\"><tr><th>Line</th><th>Input</th><th>Gold</th><th>Reference</th><th>Zip</th></"
      "tr>\n";
  for (const DifferingRow& row : verdict.worst) {
    const auto [reference, output] = mark_differences(row.reference, row.output);
    html += text_row(row.place, {escape_html(row.row->input),
                                 escape_html(fmt::to_string(fmt::join(row.row->targets, " | "))),
                                 reference, output});
  }
  return html + "</table>\n";
}

}  // namespace

std::string html_report(const std::vector<Verdict>& verdicts, const GateReference& reference,
                        const std::string& test_data) {
  const auto failed =
      std::ranges::count_if(verdicts, [](const Verdict& v) { return !v.result.passed(); });
  std::string html = page_start("Release gate");
  html += failed == 0
              ? "<h1 class=\"pass\">Passed: every zip is within its limits</h1>\n"
              : fmt::format("<h1 class=\"fail\">Failed: {} of {} must not be released</h1>\n",
                            failed, verdicts.size());
  html += fmt::format(
      "<p class=\"note\">Against the {} <bdi>{}</bdi> (weights {:.12}). Test data: <bdi>{}</bdi>. "
      "imf {}.</p>\n",
      reference.role, escape_html(reference.name),
      reference.weights_digest.empty() ? "not recorded" : reference.weights_digest,
      escape_html(test_data), version());
  html += reasons(verdicts) + figures(verdicts, *reference.kind);

  std::string plots;
  std::string rows;
  for (const Verdict& verdict : verdicts) {
    if (verdict.margins.empty()) continue;
    plots += margin_plot(verdict);
    rows += worst_rows(verdict);
  }
  return html + R"(<h2>Margins</h2>
<p class="note">A margin is the reference's best logit minus its second. Bars count positions by margin.
Each stroke below is a flip, where the zip chose another token: short and amber for a near tie,
long and red for a confident one.</p>
<div class="plots">
)" + plots +
         "</div>\n<h2>Rows that differ from the reference</h2>\n" + rows + "</body></html>\n";
}

}  // namespace imf
