#include "score/score_sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "score/bootstrap.hpp"
#include "score/sadeed.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

Convention convention_of(Score score, Convention asked) {
  if (score == Score::exact_match) return Convention::row_mean;
  return score == Score::cer || score == Score::wer || score == Score::per
             ? asked
             : Convention::corpus_level;
}

}  // namespace

double four_decimals(double value) { return std::round(value * 1e4) / 1e4 + 0.0; }

ScoreSheet::ScoreSheet(std::span<const std::string> outputs, std::span<const Golds> golds,
                       Meter& meter) {
  // Decided for the whole set: a lone phoneme has no space, and a phrase among words has one.
  const auto is_spaced = [](Golds answers) { return words_of(code_points(answers[0])).size() > 1; };
  has_spaced_phonemes_ = 2 * std::ranges::count_if(golds, is_spaced) >= std::ssize(golds);
  for (std::size_t row = 0; row < golds.size(); ++row) {
    const std::u32string output = code_points(outputs[row]);
    RowScores& best = rows_.emplace_back();
    for (const std::string& gold : golds[row]) {
      const RowScores own = score_row(output, code_points(gold));
      for (std::size_t i = 0; i < own.size(); ++i) {
        const double sign = kScores.at(i) == Score::exact_match ? -1 : 1;
        const std::optional<ErrorCount>&fresh = own.at(i), &kept = best.at(i);
        if (fresh && (!kept || sign * fresh->rate() < sign * kept->rate())) best.at(i) = fresh;
      }
    }
    arabic_rows_ += has_arabic_letter(code_points(golds[row][0])) ? 1 : 0;
    meter.advance(1);
  }
}

ScoreSheet::RowScores ScoreSheet::score_row(std::u32string_view output,
                                            std::u32string_view gold) const {
  const ErrorCount characters = character_errors(output, gold), words = word_errors(output, gold);
  const std::optional<SadeedErrors> sadeed =
      has_arabic_letter(gold) ? sadeed_errors(output, gold) : std::nullopt;
  return {characters,
          words,
          has_spaced_phonemes_ ? words : characters,
          diacritic_errors(output, gold),
          ErrorCount{output == gold ? 1U : 0U, 1},
          sadeed ? std::optional(sadeed->all) : std::nullopt,
          sadeed ? std::optional(sadeed->without_endings) : std::nullopt};
}

std::size_t ScoreSheet::rows_with(Score score) const {
  std::size_t count = 0;
  for (std::size_t row = 0; row < rows_.size(); ++row) count += at(score, row) ? 1 : 0;
  return count;
}

std::string ScoreSheet::units_of(Score score) const {
  if (score == Score::wer) return "words";
  if (score == Score::per && has_spaced_phonemes_) return "phonemes split at spaces";
  if (score == Score::cer || score == Score::per) return "code points";
  if (score == Score::der) return "characters with their marks, by position";
  if (score == Score::exact_match) return "whole rows";
  return fmt::format("Arabic letters by Sadeed's rules, {} case endings, in {} of {} rows",
                     score == Score::sadeed_der ? "with" : "without", rows_with(score),
                     rows_.size());
}

double ScoreSheet::total(Score score, Convention convention) const {
  ErrorCount all;
  double rates = 0;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const ErrorCount count = at(score, row).value_or(ErrorCount());
    all += count;
    rates += count.rate();
  }
  const bool is_mean = convention_of(score, convention) == Convention::row_mean;
  return 100 * (is_mean ? rates / static_cast<double>(rows_.size()) : all.rate());
}

Scores ScoreSheet::totals(Convention convention) const {
  Scores scores;
  for (const Score score : kScores) {
    const std::size_t rows = rows_with(score);
    if (rows == 0) continue;
    scores[score] = {.percent = four_decimals(total(score, convention)),
                     .convention = convention_of(score, convention),
                     .units = units_of(score),
                     .rows = rows,
                     .rows_passed_over = arabic_rows_ - std::min(rows, arabic_rows_)};
  }
  return scores;
}

std::map<Score, Comparison> ScoreSheet::compare_with(const ScoreSheet& baseline,
                                                     Meter& meter) const {
  std::map<Score, Comparison> comparisons;
  for (const Score score : kScores) {
    std::vector<double> differences;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::optional<ErrorCount>&own = at(score, row), &other = baseline.at(score, row);
      if (own && other) differences.push_back(100 * own->rate() - 100 * other->rate());
    }
    if (!differences.empty()) comparisons[score] = bootstrap_mean(differences, meter);
  }
  return comparisons;
}

}  // namespace imf
