// Scoring a model's variants on the pairs that calibration has set aside.
#pragma once

#include "calibrate/forcing.hpp"
#include "records/record_reader.hpp"

namespace imf {

/// Counts the positions at which a model misses the gold under teacher forcing. A mistake then
/// counts once, however far free decoding would have strayed after it.
class Judge {
 public:
  /// A model with fewer errors is taken to make this many, since a rise from zero cannot be
  /// measured.
  static constexpr double kFewestErrors = 10;

  struct Loss {
    double error_rate = 0;  ///< In percent.
    double rise = 0;        ///< In percent of the checkpoint's own.
    double kld_mean = 0;
  };

  /// Of several right answers, each pair keeps the one that the checkpoint is closest to. Throws,
  /// with their file's `name`, if the pairs do not fit the model.
  Judge(const std::string& name, std::span<const Record> pairs, const Engine& checkpoint,
        PlaneSettings plane, const Progress& progress);

  /// These are the checkpoint's errors, and its error rate in percent.
  [[nodiscard]] double errors() const { return errors_; }
  [[nodiscard]] double error_rate() const { return 100 * errors_ / positions_; }
  [[nodiscard]] Loss loss_of(const Engine& engine, const Progress& progress) const;

 private:
  struct Case {
    std::string input;
    Tokens gold;        ///< For each position, or -1 where nothing is decided.
    Logits expected{};  ///< The checkpoint's first-pass logits. `errors` is its count too.
    double errors = 0;

    [[nodiscard]] double errors_in(std::span<const Logits> passes) const;
    /// Returns the extra errors to expect from choices that differ from the checkpoint's, by the
    /// checkpoint's own probabilities.
    [[nodiscard]] double regret_in(const Logits& logits) const;
  };

  /// Calls visit(index, passes) with the logits of each case.
  void run(const Engine& engine, const Progress& progress,
           const std::function<void(std::size_t, std::span<const Logits>)>& visit) const;
  void keep_closest_answers();

  PlaneSettings plane_;
  std::vector<Case> cases_;
  double errors_ = 0, positions_ = 0;
  double most_in_row_ = 0;
};

}  // namespace imf
