// One head's attention within one sequence, forwards and backwards.
#pragma once

#include <span>

#include "algebra/dense.hpp"
#include "t5/config.hpp"

namespace imf {

/// The tokens of one sequence, as a range of the rows of a forward pass.
struct TokenRange {
  std::size_t first = 0, end = 0;
};

struct AttentionPlan {
  std::span<const TokenRange> queries, keys;  ///< For each sequence.
  std::span<const float> bias{};              ///< As `position_table` gives it, or empty.
};

/// The projections of all heads and sequences.
struct Projections {
  DenseView q, k, v;
};

/// No two heads write to the same place, so all can run at once.
class AttentionHead {
 public:
  /// `index` counts the heads of each sequence in turn.
  AttentionHead(const Config& config, const AttentionPlan& plan, std::size_t index);

  void forward(const Projections& x, const DenseView& out);
  /// Adds to `gradients`, given the gradients at the output.
  void backward(const Projections& x, const DenseView& of_out, const Projections& gradients) const;

 private:
  [[nodiscard]] DenseView own(const DenseView& all, TokenRange rows) const {
    return all.rows_between(rows.first, rows.end).columns_between(column_, column_ + width_);
  }

  TokenRange queries_, keys_;
  std::size_t width_, column_;
  std::ptrdiff_t zero_distance_;
  std::span<const float> bias_;
  Dense shares_;  // The softmax.
};

}  // namespace imf
