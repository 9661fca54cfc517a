#include "calibrate/moment_sums.hpp"

#include <algorithm>
#include <cmath>

namespace imf {
namespace {

/// Moments are reliable only if their total effect is at least this many times that of their
/// strongest token.
constexpr double kFewestTokens = 4;

void scale(const DenseView& matrix, double factor) {
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    for (float& value : std::span(matrix[row], matrix.columns)) value *= static_cast<float>(factor);
  }
}

double square_of_row(const DenseView& matrix, std::size_t row) {
  return dot(matrix[row], matrix[row], matrix.columns);
}

/// Weights each token by the length of its gradient, and keeps the total weight as it was. The
/// squared length would be more exact, but would leave too few tokens that count.
Dense by_importance(const DenseView& x, const DenseView& gradients) {
  std::vector<double> lengths;
  double mean = 0;
  for (std::size_t row = 0; row < x.rows; ++row)
    mean += lengths.emplace_back(std::sqrt(square_of_row(gradients, row))) /
            static_cast<double>(x.rows);
  Dense weighted(x.rows, x.columns);
  copy_into(x, weighted);
  for (std::size_t row = 0; row < x.rows && mean > 0; ++row)
    scale(weighted.rows_between(row, row + 1), std::sqrt(lengths[row] / mean));
  return weighted;
}

void add_squares(const DenseView& sums, const DenseView& rows, Algebra& algebra) {
  algebra.add_product(sums, transposed(rows), rows, 1, Algebra::Part::upper);
}

}  // namespace

MomentSums::MomentSums(const StoredWeights& stored, bool sums_inputs) : role_(stored.role) {
  if (sums_inputs) inputs_ = std::make_shared<Dense>(stored.spec.inputs, stored.spec.inputs);
  if (!stored.is_table()) outputs_ = std::make_shared<Dense>(stored.spec.outputs, kOutputGroup);
}

void MomentSums::add(const DenseView& x, const DenseView& gradients, Algebra& algebra) {
  const bool is_embedding = role_ == WeightRole::embedding;
  for (std::size_t row = 0; row < gradients.rows; ++row, ++tokens_) {
    const double square = square_of_row(gradients, row);
    const double own = is_embedding ? square : square * square_of_row(x, row);
    gradient_squares_ += square;
    effect_ += own;
    largest_effect_ = std::max(largest_effect_, own);
  }
  // An embedding's error is weighted by its gradients, as a matrix's error is by its inputs.
  if (is_embedding) return add_squares(*inputs_, gradients, algebra);
  if (inputs_) add_squares(*inputs_, by_importance(x, gradients), algebra);
  for (std::size_t first = 0; outputs_ && first < outputs_->rows; first += kOutputGroup) {
    const DenseView group = group_at(first);
    add_squares(group, gradients.columns_between(first, first + group.rows), algebra);
  }
}

ProductMoments MomentSums::finish() {
  for (std::size_t first = 0; outputs_ && first < outputs_->rows; first += kOutputGroup)
    mirror(group_at(first));
  if (inputs_) mirror(*inputs_);
  // The head has no output moments, so their scale is folded into its input moments.
  if (inputs_ && role_ != WeightRole::embedding)
    scale(*inputs_, (role_ == WeightRole::head ? gradient_squares_ : 1) / tokens_);
  return {.inputs = inputs_,
          .outputs = outputs_,
          .are_reliable = effect_ > kFewestTokens * largest_effect_};
}

DenseView MomentSums::group_at(std::size_t first) const {
  const std::size_t end = std::min(outputs_->rows, first + kOutputGroup);
  return outputs_->rows_between(first, end).columns_between(0, end - first);
}

}  // namespace imf
