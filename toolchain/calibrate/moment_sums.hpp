// Adding up the moments of one matrix or table.
#pragma once

#include "algebra/algebra.hpp"
#include "calibrate/stored_weights.hpp"
#include "quantize/rounding.hpp"

namespace imf {

class MomentSums {
 public:
  /// Without `sums_inputs`, it leaves those to another product that reads the same.
  MomentSums(const StoredWeights& stored, bool sums_inputs);

  /// One pass's inputs, of which an embedding has none, and the gradients at its outputs.
  void add(const DenseView& x, const DenseView& gradients, Algebra& algebra);
  /// The divergence that independent errors of variance 1 would cause, up to a common factor.
  [[nodiscard]] double effect() const { return effect_; }
  /// Once, after the last pass.
  ProductMoments finish();

 private:
  [[nodiscard]] DenseView group_at(std::size_t first) const;

  WeightRole role_;
  std::shared_ptr<Dense> inputs_, outputs_;
  double tokens_ = 0, gradient_squares_ = 0, effect_ = 0;
  double largest_effect_ = 0;  // Of one token.
};

}  // namespace imf
