#include "calibrate/judge.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/runs.hpp"
#include "search/logits.hpp"
#include "search/marks.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr int kUndecided = -1;
/// A gold token that leads or trails by about this much counts as part of an error. Whole errors
/// would come and go by chance at near ties, by more than the rise that is to be measured.
constexpr double kTieWidth = 0.25;

/// Returns the class of each letter, at its first byte. The result is empty unless the gold is the
/// input with marks.
Tokens gold_classes(std::string_view input, std::string_view target, const PlaneSettings& plane,
                    const MarkTable& marks) {
  const std::vector<MarkedCharacter> characters = marks.split(target, MarksOff::diacritics);
  if (bare_text(characters) != input) return {};
  const auto bare = std::ranges::find(plane.classes, "");
  const int of_bare =
      bare == plane.classes.end() ? kUndecided : static_cast<int>(bare - plane.classes.begin());
  Tokens gold;
  for (const auto& [base, own] : characters) {
    if (base.empty()) continue;
    const int wanted = own.empty() ? of_bare : marks.class_of(own).value_or(kUndecided);
    gold.push_back(is_letter(first_character(base).point) ? wanted : kUndecided);
    gold.resize(gold.size() + base.size() - 1, kUndecided);
  }
  return gold;
}

}  // namespace

Judge::Judge(const std::string& name, std::span<const Record> pairs, const Engine& checkpoint,
             PlaneSettings plane, const Progress& progress)
    : plane_(std::move(plane)) {
  const MarkTable marks(plane_.classes);
  for (const Record& pair : pairs) {
    for (const std::string& target : pair.targets) {
      Tokens gold =
          plane_.passes > 0 ? gold_classes(pair.input, target, plane_, marks) : tokenize(target);
      if (!gold.empty()) cases_.push_back({pair.input, std::move(gold)});
    }
  }
  run(checkpoint, progress, [&](std::size_t index, std::span<const Logits> passes) {
    cases_[index].expected = passes[0];
    cases_[index].errors = cases_[index].errors_in(passes);
  });
  keep_closest_answers();

  std::vector<double> by_row;
  for (const Case& one : cases_) {
    by_row.push_back(one.errors);
    positions_ +=
        static_cast<double>(std::ssize(one.gold) - std::ranges::count(one.gold, kUndecided));
  }
  // A target may itself have run away, or belong to another input. So no row counts for much more
  // than a typical hard row.
  constexpr double kLeastCap = 3;
  std::ranges::sort(by_row);
  most_in_row_ = by_row.empty() ? 0 : std::max(kLeastCap, 2 * by_row[by_row.size() * 9 / 10]);
  for (const double own : by_row) errors_ += std::min(own, most_in_row_);
  if (2 * errors_ < positions_) return;
  refuse(name,
         "the checkpoint itself gets most of its targets wrong, so they cannot judge a smaller "
         "model; check `input_column` and `target_column`");
}

Judge::Loss Judge::loss_of(const Engine& engine, const Progress& progress) const {
  double errors = 0, expected = errors_, divergence = 0, positions = 0;
  run(engine, progress, [&](std::size_t index, std::span<const Logits> passes) {
    errors += std::min(cases_[index].errors_in(passes), most_in_row_);
    expected += std::min(cases_[index].regret_in(passes[0]), most_in_row_);
    // A later pass may have been fed other classes than the checkpoint's.
    for (std::size_t at = 0; at < passes[0].size(); ++at, ++positions)
      divergence += divergence_at(cases_[index].expected[at], passes[0][at]);
  });
  // A search would otherwise pick whichever candidate was luckiest on these few rows.
  errors = std::max(errors, expected);
  return {.error_rate = 100 * errors / positions_,
          .rise = 100 * (errors - errors_) / std::max(errors_, kFewestErrors),
          .kld_mean = divergence / positions};
}

void Judge::run(const Engine& engine, const Progress& progress,
                const std::function<void(std::size_t, std::span<const Logits>)>& visit) const {
  Meter meter(progress, "scoring the rows that are set aside", cases_.size());
  const auto length_of = [](const Case& one) { return one.input.size(); };
  in_runs_of(1024, cases_, length_of, [&](std::size_t first, std::size_t count) {
    std::vector<std::string> texts;
    std::vector<ForcedRow> rows;
    for (const Case& one : std::span(cases_).subspan(first, count))
      rows.push_back({tokenize(texts.emplace_back(one.input)), shift_right(one.gold)});
    // A plane model mostly copies the classes that it is fed, so it must be fed its own.
    if (plane_.passes > 0) rows = decode_freely(engine, plane_, texts, {});
    const std::vector<Logits> logits =
        forced_logits(engine, rows, encode_rows(engine, rows, meter), meter);
    const std::size_t each = plane_.rows_for_text();
    for (std::size_t i = 0; i < count; ++i)
      visit(first + i, std::span(logits).subspan(i * each, each));
    meter.advance(count);
  });
}

void Judge::keep_closest_answers() {
  std::vector<Case> kept;
  for (Case& one : cases_) {
    if (kept.empty() || kept.back().input != one.input) {
      kept.push_back(std::move(one));
    } else if (one.errors < kept.back().errors) {
      kept.back() = std::move(one);
    }
  }
  cases_ = std::move(kept);
}

double Judge::Case::errors_in(std::span<const Logits> passes) const {
  double sum = 0;
  for (const Logits& logits : passes) {
    for (std::size_t at = 0; const int wanted : gold) {
      const std::span<const float> own = logits[at++];
      if (wanted == kUndecided) continue;
      sum += 1 / (1 + std::exp((own[wanted] - own[best_besides(wanted, own)]) / kTieWidth));
    }
  }
  return sum / static_cast<double>(passes.size());
}

double Judge::Case::regret_in(const Logits& logits) const {
  double sum = 0;
  for (std::size_t at = 0; at < gold.size(); ++at) {
    const int best = best_token(expected[at]), chosen = best_token(logits[at]);
    if (gold[at] == kUndecided || chosen == best) continue;
    const double total = log_sum_exp(expected[at]);
    sum += std::exp(expected[at][best] - total) - std::exp(expected[at][chosen] - total);
  }
  return sum;
}

}  // namespace imf
