#include "score/score_sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "score/bootstrap.hpp"
#include "score/sadeed.hpp"
#include "score/tashkeela.hpp"
#include "unicode/characters.hpp"
#include "unicode/normal_forms.hpp"

namespace imf {
namespace {

Convention convention_of(Score score, Convention asked) {
  if (score == Score::exact_match) return Convention::row_mean;
  return score == Score::cer || score == Score::wer || score == Score::per
             ? asked
             : Convention::corpus_level;
}

/// This is decided for the whole set, since a lone phoneme has no space, and a phrase among words
/// has one.
bool has_spaced_phonemes(std::span<const Golds> golds) {
  // "AH0", "tʃʰ" and "aɪ" have two letters, not counting modifiers. Most words have more.
  const auto is_full_letter = [](char32_t point) {
    return is_letter(point) && !is_modifier_letter(point);
  };
  std::size_t spaced = 0, pieces = 0, long_pieces = 0;
  for (const Golds answers : golds) {
    const std::u32string gold = code_points(answers[0]);
    const std::vector<std::u32string_view> own = words_of(gold);
    spaced += own.size() > 1 ? 1 : 0;
    pieces += own.size();
    for (const std::u32string_view piece : own)
      long_pieces += std::ranges::count_if(piece, is_full_letter) > 2 ? 1 : 0;
  }
  return 2 * spaced >= golds.size() && 10 * long_pieces <= pieces;
}

}  // namespace

std::string ScoreRules::leveled(std::string_view text) const {
  return is_raw ? std::string(text) : to_utf8(stripped(code_points(to_nfc(text))));
}

double four_decimals(double value) { return std::round(value * 1e4) / 1e4 + 0.0; }

ScoreSheet::ScoreSheet(std::span<const std::string> outputs, std::span<const Golds> golds,
                       ScoreRules rules, Meter& meter)
    : rules_(rules),
      has_spaced_phonemes_(rules.phonemes == Phonemes::automatic
                               ? has_spaced_phonemes(golds)
                               : rules.phonemes == Phonemes::spaces) {
  for (std::size_t row = 0; row < golds.size(); ++row) {
    RowScores& best = rows_.emplace_back();
    for (const std::string& gold : golds[row]) {
      const RowScores own = score_row(outputs[row], gold);
      for (std::size_t i = 0; i < kScores.size(); ++i) {
        const double sign = static_cast<Score>(i) == Score::exact_match ? -1 : 1;
        const std::optional<ErrorCount>&fresh = own.counts.at(i), &kept = best.counts.at(i);
        if (!fresh || (kept && sign * fresh->rate() >= sign * kept->rate())) continue;
        best.counts.at(i) = fresh;
        best.is_out_of_step[i] = own.is_out_of_step[i];
      }
    }
    arabic_rows_ += has_arabic_letter(code_points(golds[row][0])) ? 1 : 0;
    meter.advance(1);
  }
}

ScoreSheet::RowScores ScoreSheet::score_row(std::string_view output, std::string_view gold) const {
  RowScores scores;
  const auto put = [&](Score score, ErrorCount count, bool is_out_of_step = false) {
    scores.counts.at(static_cast<std::size_t>(score)) = count;
    scores.is_out_of_step[static_cast<std::size_t>(score)] = is_out_of_step;
  };
  std::u32string written = code_points(rules_.leveled(output)),
                 right = code_points(rules_.leveled(gold));
  const ErrorCount characters = character_errors(written, right),
                   words = word_errors(written, right);
  put(Score::cer, characters);
  put(Score::wer, words);
  put(Score::per, has_spaced_phonemes_ ? words : characters);
  put(Score::der, diacritic_errors(written, right), loses_place(written, right));
  put(Score::exact_match, {written == right ? 1U : 0U, 1});
  if (!has_arabic_letter(right)) return scores;

  // Both benchmarks go by a letter's first marks, which NFC would reorder.
  if (!rules_.is_raw) {
    written = with_shadda_first(code_points(composed(written == right ? gold : output)));
    right = with_shadda_first(code_points(composed(gold)));
  }
  const TashkeelaErrors tashkeela = tashkeela_errors(written, right);
  put(Score::tashkeela_der, tashkeela.letters, tashkeela.was_aligned);
  put(Score::tashkeela_der_no_endings, tashkeela.letters_without_endings, tashkeela.was_aligned);
  put(Score::tashkeela_wer, tashkeela.words, tashkeela.was_aligned);
  put(Score::tashkeela_wer_no_endings, tashkeela.words_without_endings, tashkeela.was_aligned);
  if (const std::optional<SadeedErrors> sadeed = sadeed_errors(written, right)) {
    put(Score::sadeed_der, sadeed->all);
    put(Score::sadeed_der_no_endings, sadeed->without_endings);
  }
  return scores;
}

std::size_t ScoreSheet::rows_out_of_step(Score score) const {
  return std::ranges::count_if(rows_, [&](const RowScores& row) {
    return row.is_out_of_step[static_cast<std::size_t>(score)];
  });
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
  if (score == Score::exact_match) return "whole rows";
  const auto noted = [&](std::string_view what) {
    const std::size_t rows = rows_out_of_step(score);
    return rows == 0 ? "" : fmt::format("; {} in {} of {} rows", what, rows, rows_.size());
  };
  if (score == Score::der)
    return "characters with their marks, by position" + noted("lost its place");
  if (score < Score::cer) {
    const bool is_der = score == Score::tashkeela_der || score == Score::tashkeela_der_no_endings;
    const bool has_endings = score == Score::tashkeela_der || score == Score::tashkeela_wer;
    return fmt::format("Arabic {}, {} case endings{}", is_der ? "letters" : "words",
                       has_endings ? "with" : "without", noted("words aligned"));
  }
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
                     .rows_passed_over = arabic_rows_ - std::min(rows, arabic_rows_),
                     .rows_out_of_step = rows_out_of_step(score)};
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
