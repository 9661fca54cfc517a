#include "gate/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/json.hpp"
#include "package/kind_rules.hpp"
#include "package/metadata_rules.hpp"
#include "package/provenance.hpp"
#include "report/page.hpp"
#include "score/limits.hpp"
#include "t5/precision.hpp"
#include "unicode/utf8.hpp"

namespace imf {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Margins, samples, tokens, flipped_tokens,
                                                  flip_rate, kld_mean, margin_p1, margin_p10,
                                                  margin_p50, flip_low_margin_share)

namespace {

void rank(std::vector<RankedRow>& worst, const RankedRow& row) {
  if (row.harm <= 0) return;
  worst.insert(std::ranges::upper_bound(worst, row.harm, std::greater(), &RankedRow::harm), row);
  worst.resize(std::min(worst.size(), kMostListed));
}

double share(double part, std::size_t whole) {
  return whole == 0 ? 0 : part / static_cast<double>(whole);
}

/// Interpolates linearly, as NumPy does.
double percentile(const std::vector<float>& sorted, double fraction) {
  const double rank = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(static_cast<double>(sorted[below]),
                   static_cast<double>(sorted[std::min(below + 1, sorted.size() - 1)]),
                   rank - static_cast<double>(below));
}

OrderedJson margins_object(const ParityResult& result) {
  OrderedJson margins = result.margins;
  margins["precision"] = to_string(result.precision);
  return margins;
}

OrderedJson native_object(const NativeParity& native) {
  return {{"cer", native.cer},
          {"der", native.der},
          {"token_mismatches", native.token_mismatches},
          {"confident_flip_rate", native.confident_flip_rate},
          {"greedy_confident_flip_rate", native.greedy_confident_flip_rate},
          {"kld_mean", native.kld_mean},
          {"scores", scores_json(native.scores)}};
}

}  // namespace

bool misses_mismatch_limit(const ParityResult& result, const GateOptions& options) {
  return options.mismatch_max && share(100 * static_cast<double>(result.token_mismatches),
                                       result.samples) > *options.mismatch_max;
}

std::string limit_text(double limit) { return dump_json(limit); }

GatedFigures::GatedFigures(const ParityResult& result) {
  std::tie(label, reference, zip, delta) =
      result.gated_score == Score::der
          ? std::tuple("DER", result.der_reference, result.der_onnx, result.der_delta)
          : std::tuple("CER", result.cer_reference, result.cer_onnx, result.cer_delta);
  if (result.native)
    native = result.gated_score == Score::der ? result.native->der : result.native->cer;
}

void Tally::Flips::add(const std::vector<std::uint8_t>& flips,
                       const std::vector<float>& all_margins) {
  positions += flips.size();
  for (std::size_t at = 0; at < flips.size(); ++at) {
    if (flips[at] != 0) margins.push_back(all_margins[at]);
  }
}

double Tally::Flips::confident_rate(double least_margin) const {
  const auto confident =
      std::ranges::count_if(margins, [&](float margin) { return margin >= least_margin; });
  return share(static_cast<double>(confident), positions);
}

void Tally::add(const Record& row, const Finding& finding) {
  RankedRow texts{.row = &row,
                  .reference = detokenize(finding.reference.tokens),
                  .output = detokenize(finding.greedy.tokens)};
  references_[&row - data_->rows.data()] = texts.reference;
  outputs_[&row - data_->rows.data()] = texts.output;
  capped_ += finding.greedy.capped || finding.reference.capped ? 1 : 0;
  kld_sum_ += finding.kld_sum;
  rescaled_kld_sum_ += finding.rescaled_kld_sum;
  verdict_.margins.insert(verdict_.margins.end(), finding.margins.begin(), finding.margins.end());
  gold_.add(finding.flips, finding.margins);
  plain_.add(finding.plain_flips, finding.margins);
  stepped_.add(finding.stepped_flips, finding.margins);
  greedy_.positions += finding.shared_steps;
  const auto flips =
      std::max({std::ranges::count(finding.flips, 1), std::ranges::count(finding.plain_flips, 1),
                std::ranges::count(finding.stepped_flips, 1)});
  rank(verdict_.most_flipped, {&row, static_cast<double>(flips)});
  rank(verdict_.most_divergent, {&row, share(finding.kld_sum, finding.margins.size())});
  if (finding.greedy.tokens == finding.reference.tokens) return;

  ++mismatches_;
  greedy_.margins.push_back(finding.parting_margin);
  // Broken bytes can differ as tokens, and be the same as text.
  texts.harm = std::max<double>(
      character_errors(code_points(texts.output), code_points(texts.reference)).errors, 0.5);
  rank(verdict_.most_differing, texts);
}

Verdict Tally::conclude(ParityResult given, const GateOptions& options,
                        const Progress& progress) && {
  ParityResult& result = verdict_.result = std::move(given);
  result.samples = data_->rows.size();
  const ScoreSheet sheet = data_->score(outputs_, progress);
  const double zip_cer = sheet.total(Score::cer, Convention::row_mean);
  const ScoreSheet of_reference = data_->score(references_, progress);
  const double reference_cer = of_reference.total(Score::cer, Convention::row_mean);
  result.cer_reference = four_decimals(reference_cer);
  result.cer_onnx = four_decimals(zip_cer);
  result.cer_delta = four_decimals(std::abs(zip_cer - reference_cer));
  const double zip_der = sheet.total(Score::der, Convention::corpus_level);
  const double reference_der = of_reference.total(Score::der, Convention::corpus_level);
  result.der_reference = four_decimals(reference_der);
  result.der_onnx = four_decimals(zip_der);
  result.der_delta = four_decimals(zip_der - reference_der);
  const std::optional<ScoreSheet> by_item = data_->score_items(outputs_, progress);
  result.scores = (by_item ? *by_item : sheet).totals(options.scoring.convention);
  result.token_mismatches = mismatches_;
  result.capped_rows = capped_;

  std::ranges::sort(verdict_.margins);
  verdict_.flipped_margins = gold_.margins;
  Margins& margins = result.margins;
  margins.samples = result.samples;
  margins.tokens = verdict_.margins.size();
  margins.flipped_tokens = verdict_.flipped_margins.size();
  margins.flip_rate = share(static_cast<double>(margins.flipped_tokens), margins.tokens);
  margins.margin_p1 = percentile(verdict_.margins, 0.01);
  margins.margin_p10 = percentile(verdict_.margins, 0.1);
  margins.margin_p50 = percentile(verdict_.margins, 0.5);
  const bool is_shrunk = 4 * rescaled_kld_sum_ < kld_sum_;
  margins.kld_mean = share(is_shrunk ? rescaled_kld_sum_ : kld_sum_, margins.tokens);
  if (is_shrunk) {
    result.warnings.emplace_back(
        "its logits are the checkpoint's times d_model^-0.5, which greedy text "
        "does not show; kld_mean is given after undoing that");
  }

  const auto near_ties = std::ranges::count_if(
      gold_.margins, [&](float margin) { return margin < margins.margin_p10; });
  margins.flip_low_margin_share = share(static_cast<double>(near_ties), margins.flipped_tokens);
  result.confident_flip_rate = gold_.confident_rate(margins.margin_p10);
  result.plain_confident_flip_rate = plain_.confident_rate(margins.margin_p10);
  result.stepped_confident_flip_rate = stepped_.confident_rate(margins.margin_p10);
  result.greedy_confident_flip_rate = greedy_.confident_rate(margins.margin_p10);
  apply_limits();
  apply_own_limits(options);
  verdict_.way = way_;
  if (!missed_limits(result.scores, options.scoring).empty())
    verdict_.outputs = std::move(outputs_);
  return std::move(verdict_);
}

void Tally::apply_limits() {
  ParityResult& result = verdict_.result;
  if (const std::size_t distinct = data_->distinct_inputs(); distinct < kMinParitySamples) {
    result.failures.push_back(fmt::format(
        "sample limit: {} distinct, non-empty inputs in {} rows, but a release needs at least {}",
        distinct, result.samples, kMinParitySamples));
  }
  const GatedFigures gated(result);
  // The format defines this limit on ONNX Runtime. One near tie that starts a loop moves a mean
  // over rows by whole points, so on a second engine the limit would fail sound zips by chance.
  if (const double limit = rules_of(*kind_).delta_limit(result.precision);
      way_ != Way::native && gated.delta > limit) {
    result.failures.push_back(fmt::format("{} limit: {} is {:.4f}, over the {} limit of {}",
                                          gated.label, rules_of(*kind_).delta_name(), gated.delta,
                                          to_string(result.precision), limit_text(limit)));
  }
  for (const auto& [rate, where] : {std::pair{result.confident_flip_rate, ""},
                                    {result.plain_confident_flip_rate, " of decoder.onnx"},
                                    {result.stepped_confident_flip_rate, " through the pasts"},
                                    {result.greedy_confident_flip_rate, " in greedy decoding"}}) {
    if (rate <= kConfidentFlipLimit) continue;
    result.failures.push_back(
        fmt::format("margin limit{}: {:.2f} % of positions flip at or above the "
                    "10th-percentile margin, over the limit of 1 %",
                    where, 100 * rate));
  }
  if (result.precision == Precision::fp32 && result.margins.kld_mean > kFp32KldLimit) {
    result.failures.push_back(
        fmt::format("KL limit: kld_mean is {:.2e}, over the fp32 limit of {:.0e}",
                    result.margins.kld_mean, kFp32KldLimit));
  }
  if (result.capped_rows > 0) {
    result.warnings.push_back(
        fmt::format("{} of {} outputs hit the length cap and were scored as cut; "
                    "raise `max_len` unless the model loops",
                    result.capped_rows, result.samples));
  }
}

void Tally::apply_own_limits(const GateOptions& options) {
  ParityResult& result = verdict_.result;
  const double differing = share(100 * static_cast<double>(mismatches_), result.samples);
  if (misses_mismatch_limit(result, options)) {
    result.failures.push_back(
        fmt::format("mismatch limit: {} of {} rows differ from the reference, which is {:.2f} %, "
                    "over `mismatch_max={}`",
                    mismatches_, result.samples, differing, options.mismatch_max.value_or(0)));
  }
  std::ranges::copy(missed_limits(result.scores, options.scoring),
                    std::back_inserter(result.failures));
  for (const Score score : options.metrics) {
    if (result.scores.contains(score)) continue;
    result.failures.push_back(
        fmt::format("no score: no output has the Arabic letters of its gold, so there is no {}; "
                    "take it out of `metrics`",
                    to_string(score)));
  }
}

std::string margins_json(const ParityResult& result, const Metadata& metadata) {
  OrderedJson margins = margins_object(result);
  OrderedJson& measured = margins[kMeasuredKey] = OrderedJson::object();
  for (const auto& [member, digest, is_quoted] : graph_digests(metadata).entries)
    measured[member] = *digest;
  return dump_json(margins, 2) + "\n";
}

std::string to_json(const ParityResult& result) {
  return dump_json({{"zip", result.zip.string()},
                    {"precision", to_string(result.precision)},
                    {"samples", result.samples},
                    {"cer_reference", result.cer_reference},
                    {"cer_onnx", result.cer_onnx},
                    {"cer_delta", result.cer_delta},
                    {"der_reference", result.der_reference},
                    {"der_onnx", result.der_onnx},
                    {"der_delta", result.der_delta},
                    {"token_mismatches", result.token_mismatches},
                    {"passed", result.passed()},
                    {"margins", margins_object(result)},
                    {"confident_flip_rate", result.confident_flip_rate},
                    {"plain_confident_flip_rate", result.plain_confident_flip_rate},
                    {"greedy_confident_flip_rate", result.greedy_confident_flip_rate},
                    {"stepped_confident_flip_rate", result.stepped_confident_flip_rate},
                    {"scores", scores_json(result.scores)},
                    {"native", result.native ? native_object(*result.native) : OrderedJson()},
                    {"capped_rows", result.capped_rows},
                    {"reused_rows", result.reused_rows},
                    {"failures", result.failures},
                    {"warnings", result.warnings}});
}

}  // namespace imf
