// Adding up the moments of one matrix or table.
#pragma once

#include "algebra/algebra.hpp"
#include "calibrate/stored_weights.hpp"
#include "quantize/rounding.hpp"

namespace imf {

class MomentSums {
 public:
  /// Without `sums_inputs`, it leaves the inputs' moments to another matmul that has the same
  /// inputs.
  MomentSums(const StoredWeights& stored, bool sums_inputs);

  /// Adds one forward pass: its inputs, which an embedding lacks, and the gradients at its outputs.
  void add(const DenseView& x, const DenseView& gradients, Algebra& algebra);
  /// The divergence that independent errors of variance 1 would cause, up to a common factor.
  [[nodiscard]] double effect() const { return effect_; }
  /// Call it once, after the last `add`.
  ProductMoments finish();

 private:
  [[nodiscard]] DenseView group_at(std::size_t first) const;

  WeightRole role_;
  std::shared_ptr<Dense> inputs_, outputs_;
  double tokens_ = 0, gradient_squares_ = 0, effect_ = 0;
  double largest_effect_ = 0;  // The largest of any one token.
};

}  // namespace imf
