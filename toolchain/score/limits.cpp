#include "score/limits.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "base/json.hpp"

namespace imf {
namespace {

const std::vector<std::string_view>& score_names() {
  static const std::vector<std::string_view> names{"tashkeela_der",
                                                   "tashkeela_der_no_endings",
                                                   "tashkeela_wer",
                                                   "tashkeela_wer_no_endings",
                                                   "cer",
                                                   "wer",
                                                   "per",
                                                   "der",
                                                   "exact_match",
                                                   "sadeed_der",
                                                   "sadeed_der_no_endings"};
  return names;
}

}  // namespace

std::string to_string(Score score) {
  return std::string(score_names().at(static_cast<std::size_t>(score)));
}

Score parse_score(std::string_view name) {
  return static_cast<Score>(index_of_choice("score", name, score_names()));
}

std::string limit_name(Score score) {
  return to_string(score) + (score == Score::exact_match ? "_min" : "_max");
}

std::string to_string(Convention convention) {
  return convention == Convention::row_mean ? "row-mean" : "corpus-level";
}

Convention parse_convention(std::string_view name) {
  return choose<Convention>(
      "convention", name,
      {{"row-mean", Convention::row_mean}, {"corpus-level", Convention::corpus_level}});
}

Phonemes parse_phonemes(std::string_view name) {
  using enum Phonemes;
  return choose<Phonemes>("phonemes", name,
                          {{"auto", automatic}, {"spaces", spaces}, {"characters", characters}});
}

void check_limits(const ScoreOptions& options) {
  for (const auto& [score, limit] : options.limits) {
    if (std::isfinite(limit) && limit >= 0 && (score != Score::exact_match || limit <= 100))
      continue;
    throw UsageError(
        fmt::format("`{}` is {}; give it a percentage, as in 2.5", limit_name(score), limit));
  }
}

std::string limit_option(Score score, double limit) {
  return fmt::format("`{}={}`", limit_name(score), limit);
}

bool is_mostly_passed_over(const ScoreValue& value) { return value.rows_passed_over > value.rows; }

std::string missed_limit(const Scores& scores, Score score, double limit) {
  if (!scores.contains(score)) {
    return fmt::format(
        "quality limit: no row has Arabic letters that {} can score, so `{}` cannot be met",
        to_string(score), limit_name(score));
  }
  const ScoreValue& value = scores.at(score);
  if (is_mostly_passed_over(value)) {
    return fmt::format(
        "quality limit: {} outputs lack the letters of their gold, and the other {} "
        "are too few for `{}` to be met",
        value.rows_passed_over, value.rows, limit_name(score));
  }
  const bool is_floor = score == Score::exact_match;
  if (is_floor ? value.percent >= limit : value.percent <= limit) return {};
  return fmt::format("quality limit: {} is {:.4f} % ({}), {} {}", to_string(score), value.percent,
                     to_string(value.convention), is_floor ? "under" : "over",
                     limit_option(score, limit));
}

std::vector<std::string> missed_limits(const Scores& scores, const ScoreOptions& options) {
  std::vector<std::string> failures;
  for (const auto& [score, limit] : options.limits) {
    if (std::string failure = missed_limit(scores, score, limit); !failure.empty())
      failures.push_back(std::move(failure));
  }
  return failures;
}

OrderedJson scores_json(const Scores& scores) {
  OrderedJson json = OrderedJson::object(), conventions = json, units = json, out_of_step = json;
  for (const auto& [score, value] : scores) {
    json[to_string(score)] = value.percent;
    conventions[to_string(score)] = to_string(value.convention);
    units[to_string(score)] = value.units;
    if (value.rows_out_of_step > 0) out_of_step[to_string(score)] = value.rows_out_of_step;
  }
  json["conventions"] = conventions;
  json["units"] = units;
  json["rows_out_of_step"] = out_of_step;
  return json;
}

}  // namespace imf
