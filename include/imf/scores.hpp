// Scores of outputs against gold texts, and limits on them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "imf/common.hpp"

namespace imf {

enum class Score : std::uint8_t {
  cer,
  wer,
  per,
  der,
  exact_match,
  sadeed_der,             ///< The DER of Arabic words, by the Sadeed benchmark's rules.
  sadeed_der_no_endings,  ///< The same, with no error counted on a word's last letter.
};

inline constexpr std::array kScores{Score::cer,
                                    Score::wer,
                                    Score::per,
                                    Score::der,
                                    Score::exact_match,
                                    Score::sadeed_der,
                                    Score::sadeed_der_no_endings};

IMF_API std::string to_string(Score score);
/// Throws UsageError for an unknown name.
IMF_API Score parse_score(std::string_view name);
/// As messages and registries name the score's limit: cer_max, exact_match_min and so on.
IMF_API std::string limit_name(Score score);

/// The mean of the rows' rates, or all errors over the length of all gold.
enum class Convention : std::uint8_t { row_mean, corpus_level };

IMF_API std::string to_string(Convention convention);
/// Takes row-mean or corpus-level. Throws UsageError otherwise.
IMF_API Convention parse_convention(std::string_view name);

struct ScoreOptions {
  Convention convention = Convention::row_mean;  ///< Of CER, WER and PER.
  /// The worst that each score may be, in percent.
  std::map<Score, double> limits{};
};

struct ScoreValue {
  double percent = 0;  ///< To four decimals.
  Convention convention = Convention::row_mean;
  std::string units;  ///< What was counted, in words.
  std::size_t rows = 0;
  std::size_t rows_passed_over = 0;  ///< By Sadeed's rules, although their gold is Arabic.
};

/// Sadeed's are there only if they could score a row.
using Scores = std::map<Score, ScoreValue>;

}  // namespace imf
