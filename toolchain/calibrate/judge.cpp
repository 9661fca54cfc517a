#include "calibrate/judge.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "search/logits.hpp"
#include "search/marks.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr int kUndecided = -1;
/// A gold that leads or trails by about this much counts as part of an error. Whole errors would
/// come and go by chance at near ties, by more than the rise that is to be measured.
constexpr double kTieWidth = 0.25;
/// A model that makes fewer is taken to make this many, since a rise from nothing has no measure.
constexpr double kFewestErrors = 10;

/// The class of each letter, at its first byte. Empty unless the gold is the input with marks.
Tokens gold_classes(const Record& pair, const PlaneSettings& plane, const MarkTable& marks) {
  const std::vector<MarkedCharacter> characters =
      marks.split(pair.targets[0], MarksOff::diacritics);
  if (bare_text(characters) != pair.input) return {};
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
             const PlaneSettings& plane, const Progress& progress) {
  const MarkTable marks(plane.classes);
  std::vector<std::string> texts;
  for (const Record& pair : pairs) {
    Tokens gold = plane.passes > 0 ? gold_classes(pair, plane, marks) : tokenize(pair.targets[0]);
    if (gold.empty()) continue;
    texts.push_back(pair.input);
    rows_.push_back({tokenize(pair.input), shift_right(gold)});
    positions_ += static_cast<double>(std::ssize(gold) - std::ranges::count(gold, kUndecided));
    gold_.push_back(std::move(gold));
  }
  if (plane.passes > 0) rows_ = decode_freely(checkpoint, plane, texts, progress);
  run(checkpoint, progress, [&](std::size_t row, Logits logits) {
    errors_ += errors_in(row, logits);
    expected_.push_back(std::move(logits));
  });
  if (2 * errors_ < positions_) return;
  refuse(name,
         "the checkpoint itself gets most of its targets wrong, so they cannot judge a smaller "
         "model; check `input_column` and `target_column`");
}

Judge::Loss Judge::loss_of(const Engine& engine, const Progress& progress) const {
  double errors = 0, divergence = 0, positions = 0;
  run(engine, progress, [&](std::size_t row, const Logits& logits) {
    errors += errors_in(row, logits);
    for (std::size_t at = 0; at < logits.size(); ++at, ++positions)
      divergence += divergence_at(expected_[row][at], logits[at]);
  });
  return {.error_rate = 100 * errors / positions_,
          .rise = 100 * (errors - errors_) / std::max(errors_, kFewestErrors),
          .kld_mean = divergence / positions};
}

void Judge::run(const Engine& engine, const Progress& progress,
                const std::function<void(std::size_t, Logits)>& visit) const {
  Meter meter(progress, "scoring the rows that are set aside", rows_.size());
  in_runs_of(
      1024, rows_, [](const ForcedRow& row) { return row.input.size(); },
      [&](std::size_t first, std::size_t count) {
        const auto rows = std::span(rows_).subspan(first, count);
        for (Logits& logits : forced_logits(engine, rows, encode_rows(engine, rows, meter), meter))
          visit(first++, std::move(logits));
        meter.advance(count);
      });
}

double Judge::errors_in(std::size_t row, const Logits& logits) const {
  double errors = 0;
  for (std::size_t at = 0; const int gold : gold_[row]) {
    const std::span<const float> own = logits[at++];
    if (gold == kUndecided) continue;
    errors += 1 / (1 + std::exp((own[gold] - own[best_besides(gold, own)]) / kTieWidth));
  }
  return errors;
}

}  // namespace imf
