// From a zip's findings to its figures, and to whether they are within the limits.
#pragma once

#include <string>
#include <vector>

#include "archive/metadata.hpp"
#include "eval/test_data.hpp"
#include "gate/evidence.hpp"

namespace imf {

/// At most this fraction of positions may flip at or above the 10th-percentile margin.
inline constexpr double kConfidentFlipLimit = 0.01;
/// fp32 differs from the reference by rounding alone, so this catches weights that are only a
/// little wrong, even in a zip that records no digest.
inline constexpr double kFp32KldLimit = 1e-5;

struct RankedRow {
  const Record* row = nullptr;
  double harm = 0;  ///< By the measure of its list.
  std::string reference{}, output{};
};

/// The verdict on one way to run a zip.
struct Verdict {
  ParityResult result;
  Way way = Way::as_declared;
  std::vector<float> margins{};          ///< Of every gold position, sorted.
  std::vector<float> flipped_margins{};  ///< Of those that flipped.
  /// The few worst rows: by edit distance from the reference, and, under teacher forcing, by flips
  /// and by mean KL divergence.
  std::vector<RankedRow> most_differing{}, most_flipped{}, most_divergent{};
  std::vector<std::string> outputs{};  ///< By row, if a quality limit is missed.
  /// The verdicts on the zip's other ways to run. `result` has their failures too.
  std::vector<Verdict> further{};
};

/// Whether more rows differ from the reference than the options allow.
bool misses_mismatch_limit(const ParityResult& result, const GateOptions& options);

/// Formats the limit with at least one decimal.
std::string limit_text(double limit);

/// The score whose difference is limited, on both sides.
struct GatedFigures {
  std::string label;  ///< As in "CER".
  double reference = 0, zip = 0, delta = 0;
  double native = 0;  ///< If that engine ran.

  explicit GatedFigures(const ParityResult& result);
};

/// Keeps a few bytes for each position, and no logits.
class Tally {
 public:
  Tally(const TestData& data, const ModelKind& kind, Way way)
      : data_(&data),
        kind_(&kind),
        way_(way),
        outputs_(data.rows.size()),
        references_(data.rows.size()) {}

  void add(const Record& row, const Finding& finding);
  /// `result` holds the zip, its precision and any failure found so far.
  Verdict conclude(ParityResult result, const GateOptions& options, const Progress& progress) &&;

 private:
  /// The positions of one way to run a zip, and the reference's margin at those that flipped.
  struct Flips {
    std::size_t positions = 0;
    std::vector<float> margins;

    void add(const std::vector<std::uint8_t>& flips, const std::vector<float>& all_margins);
    [[nodiscard]] double confident_rate(double least_margin) const;
  };

  void apply_limits();
  void apply_own_limits(const GateOptions& options);

  const TestData* data_;
  const ModelKind* kind_;
  Way way_;
  std::vector<std::string> outputs_, references_;  ///< By row.
  Verdict verdict_;
  double kld_sum_ = 0, rescaled_kld_sum_ = 0;
  std::size_t mismatches_ = 0, capped_ = 0;
  Flips gold_, plain_, stepped_, greedy_;
};

/// The text of `<id>-margins-<precision>.json`.
std::string margins_json(const ParityResult& result, const Metadata& metadata);

}  // namespace imf
