#include "gate/report_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "eval/wrong_rows.hpp"
#include "gate/data_checks.hpp"
#include "package/kind_rules.hpp"
#include "package/metadata_rules.hpp"
#include "score/limits.hpp"

namespace imf {
namespace {

using Result = const ParityResult&;

std::string limited_cell(std::string_view figure, std::string_view limit, bool is_missed) {
  return figure_cell(fmt::format("{} <small>({})</small>", figure, limit),
                     is_missed ? Tone::fail : Tone::plain);
}

std::string percent_cell(double percent) { return figure_cell(fmt::format("{:.4f} %", percent)); }

class FigureRows {
 public:
  FigureRows(const std::vector<Verdict>& verdicts, const GateRun& run)
      : verdicts_(verdicts), run_(run), score_(GatedFigures(verdicts[0].result).label) {
    Cells& first = rows.emplace_back(Cells{"Verdict"});
    for (const Verdict& verdict : verdicts)
      first.push_back(figure_cell("", verdict.result.passed() ? Tone::pass : Tone::fail));
    add_declared();
    add_limits("");
    add_further(Way::unused_kv, " with decoder-kv.onnx");
    add_further(Way::native, " on the native engine");
  }

  std::vector<Cells> rows;

 private:
  /// Null if the zip was not run that way.
  [[nodiscard]] const Verdict* in_way(const Verdict& zip) const {
    const auto further = std::ranges::find(zip.further, way_, &Verdict::way);
    const Verdict* own = way_ == Way::as_declared       ? &zip
                         : further == zip.further.end() ? nullptr
                                                        : &*further;
    return own != nullptr && !own->margins.empty() ? own : nullptr;
  }

  void add(std::string label, const std::function<std::string(Result)>& figure) {
    Cells& row = rows.emplace_back(Cells{std::move(label)});
    for (const Verdict& zip : verdicts_) {
      const Verdict* own = in_way(zip);
      row.push_back(own != nullptr ? figure(own->result) : figure_cell("not run"));
    }
  }

  void add_flips(std::string label, double ParityResult::* rate) {
    add(std::move(label), [rate](Result r) {
      return limited_cell(fmt::format("{:.2f} %", 100 * (r.*rate)), "max 1 %",
                          r.*rate > kConfidentFlipLimit);
    });
  }

  void add_declared() {
    const std::size_t distinct = run_.data.distinct_inputs();
    add("Distinct inputs", [&](Result) {
      return limited_cell(std::to_string(distinct), fmt::format("min {}", kMinParitySamples),
                          distinct < kMinParitySamples);
    });
    if (!cap_failure(run_).empty()) {
      add("Gold texts over the length cap", [&](Result) {
        return limited_cell(std::to_string(run_.data.rows_over_cap(run_.max_len)), "max 0", true);
      });
    }
    add(score_ + " of the reference",
        [](Result r) { return percent_cell(GatedFigures(r).reference); });
    add(score_ + " on ONNX Runtime", [](Result r) { return percent_cell(GatedFigures(r).zip); });
  }

  void add_further(Way way, const std::string& how) {
    way_ = way;
    if (std::ranges::none_of(verdicts_, [&](const Verdict& zip) { return in_way(zip) != nullptr; }))
      return;
    add(score_ + how, [](Result r) { return percent_cell(GatedFigures(r).zip); });
    add_limits(how);
  }

  void add_limits(const std::string& how) {
    const ModelKind& kind = *run_.reference.kind;
    const GateOptions& options = run_.options;
    if (way_ != Way::native) {
      add("Difference, in points" + how, [&](Result r) {
        const double delta = GatedFigures(r).delta, limit = rules_of(kind).delta_limit(r.precision);
        return limited_cell(fmt::format("{:.4f}", delta), "max " + limit_text(limit),
                            delta > limit);
      });
    }
    for (const auto& [score, limit] : options.scoring.limits) {
      add(message_html(limit_option(score, limit), options.invocation) + how,
          [&](Result r) { return limit_cell(r.scores, score, limit); });
    }
    add("Rows that differ" + how, [&](Result r) {
      const std::string count = fmt::format("{} of {}", r.token_mismatches, r.samples);
      if (!options.mismatch_max) return figure_cell(count);
      return limited_cell(count, fmt::format("max {} %", *options.mismatch_max),
                          misses_mismatch_limit(r, options));
    });
    add("Flipped positions" + how, [](Result r) {
      return figure_cell(fmt::format("{} of {}", r.margins.flipped_tokens, r.margins.tokens));
    });
    const bool decodes = kind.takes("decoder");
    add_flips("Confident flips" + how + (decodes ? ", gold text fed" : ""),
              &ParityResult::confident_flip_rate);
    if (decodes && way_ != Way::native) {
      add_flips("Confident flips" + how + ", decoder.onnx",
                &ParityResult::plain_confident_flip_rate);
      add_flips("Confident flips" + how + ", through the pasts",
                &ParityResult::stepped_confident_flip_rate);
    }
    if (decodes)
      add_flips("Confident flips" + how + ", greedy decoding",
                &ParityResult::greedy_confident_flip_rate);
    add("Mean KL divergence" + how, [](Result r) {
      const std::string figure = fmt::format("{:.1e}", r.margins.kld_mean);
      if (r.precision != Precision::fp32) return figure_cell(figure);
      return limited_cell(figure, fmt::format("max {:.0e}", kFp32KldLimit),
                          r.margins.kld_mean > kFp32KldLimit);
    });
  }

  const std::vector<Verdict>& verdicts_;
  const GateRun& run_;
  std::string score_;
  Way way_ = Way::as_declared;  ///< That of the rows which are being added.
};

}  // namespace

std::string gate_figures(const std::vector<Verdict>& verdicts, const Cells& names,
                         const GateRun& run) {
  return figure_table("Figures and their limits", names, FigureRows(verdicts, run).rows);
}

}  // namespace imf
