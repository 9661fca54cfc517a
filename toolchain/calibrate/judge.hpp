// Scoring a model's variants on the pairs that calibration has set aside.
#pragma once

#include "calibrate/forcing.hpp"
#include "records/record_reader.hpp"

namespace imf {

/// It counts the positions at which a model misses the gold, when it is fed the gold before them.
/// A slip then counts once, however far the row would have run away after it.
class Judge {
 public:
  struct Loss {
    double error_rate = 0;  ///< In percent.
    double rise = 0;        ///< In percent of the checkpoint's own.
    double kld_mean = 0;
  };

  /// Throws, with their file's `name`, if the pairs do not fit the model.
  Judge(const std::string& name, std::span<const Record> pairs, const Engine& checkpoint,
        const PlaneSettings& plane, const Progress& progress);

  /// Of the checkpoint, in percent.
  [[nodiscard]] double error_rate() const { return 100 * errors_ / positions_; }
  [[nodiscard]] Loss loss_of(const Engine& engine, const Progress& progress) const;

 private:
  /// Calls visit(row, logits) for each row.
  void run(const Engine& engine, const Progress& progress,
           const std::function<void(std::size_t, Logits)>& visit) const;
  [[nodiscard]] double errors_in(std::size_t row, const Logits& logits) const;

  std::vector<ForcedRow> rows_;
  std::vector<Tokens> gold_;  // For each position, or -1 where nothing is decided.
  std::vector<Logits> expected_;
  double errors_ = 0, positions_ = 0;
};

}  // namespace imf
