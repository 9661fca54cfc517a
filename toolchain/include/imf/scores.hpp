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

/// The scores are listed in the order in which they are shown.
enum class Score : std::uint8_t {
  /// These four are the scores of the Tashkeela benchmark, which papers on Arabic report.
  tashkeela_der,
  tashkeela_der_no_endings,
  tashkeela_wer,
  tashkeela_wer_no_endings,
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
                                    Score::sadeed_der_no_endings,
                                    Score::tashkeela_der,
                                    Score::tashkeela_der_no_endings,
                                    Score::tashkeela_wer,
                                    Score::tashkeela_wer_no_endings};

IMF_API std::string to_string(Score score);
/// Throws UsageError for an unknown name.
IMF_API Score parse_score(std::string_view name);
/// Returns the name of the score's limit in messages and registries: cer_max, exact_match_min and
/// so on.
IMF_API std::string limit_name(Score score);

/// A score is either the mean of the rows' rates, or all errors over the length of all gold texts.
enum class Convention : std::uint8_t { row_mean, corpus_level };

IMF_API std::string to_string(Convention convention);
/// Parses row-mean or corpus-level. Throws UsageError otherwise.
IMF_API Convention parse_convention(std::string_view name);

/// The units that PER counts. `automatic` splits at spaces if the gold's pieces are as short as
/// phonemes.
enum class Phonemes : std::uint8_t { automatic, spaces, characters };

/// Parses auto, spaces or characters. Throws UsageError otherwise.
IMF_API Phonemes parse_phonemes(std::string_view name);

struct ScoreOptions {
  Convention convention = Convention::row_mean;  ///< Applies to CER, WER and PER.
  Phonemes phonemes = Phonemes::automatic;
  /// The worst that each score may be, in percent.
  std::map<Score, double> limits{};
};

struct ScoreValue {
  double percent = 0;  ///< To four decimals.
  Convention convention = Convention::row_mean;
  std::string units;  ///< What was counted, in words.
  std::size_t rows = 0;
  std::size_t rows_passed_over = 0;  ///< Rows with Arabic gold that Sadeed's rules skip.
  /// Counts the rows with too many or too few letters, words or spaces. `der` loses its alignment
  /// in such rows, while Tashkeela's scores align their words.
  std::size_t rows_out_of_step = 0;
};

/// The Tashkeela and Sadeed scores are present only if they could score at least one row.
using Scores = std::map<Score, ScoreValue>;

}  // namespace imf
