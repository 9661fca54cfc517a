#include "quantize/feedback.hpp"

#include <algorithm>
#include <cmath>

#include "quantize/rotation.hpp"
#include "tensors/transpose.hpp"

namespace imf {
namespace {

/// Every direction counts for at least this fraction of the mean. Feedback pushes errors into
/// directions that the sample hardly uses, and this bounds how far, since other text may use them
/// more.
constexpr float kInputDamping = 0.01F;
constexpr float kOutputDamping = 0.03F;

float factor_at(const Feedback::Side& side, std::size_t index) {
  return side.factors.empty() ? 1 : side.factors[index];
}

/// Divides by the mean, damps and factors. Moments that the sample never excited become the
/// identity, which gives round-to-nearest.
void factor_damped(const DenseView& square, double mean, float damping, Algebra& algebra) {
  const float inverse = std::isnormal(static_cast<float>(mean)) ? static_cast<float>(1 / mean) : 0;
  for (std::size_t row = 0; row < square.rows; ++row) {
    for (float& value : std::span(square[row], square.columns))
      value = inverse > 0 ? value * inverse : 0;
    square[row][row] += damping;
  }
  algebra.factor(square, 1e-5F);
}

}  // namespace

Feedback::Feedback(const Side& inputs, std::int64_t rotation, const Side& outputs,
                   std::size_t output_count, Algebra& algebra)
    : algebra_(algebra), harms_(output_count, 1 / static_cast<double>(output_count)) {
  if (outputs.moments.rows > 0) factor_outputs(outputs);
  const double of_inputs = factor_inputs(inputs, rotation);
  for (double& harm : harms_) harm = std::isfinite(harm * of_inputs) ? harm * of_inputs : 0;
}

double Feedback::factor_inputs(const Side& inputs, std::int64_t rotation) {
  const std::size_t size = inputs.moments.rows;
  std::vector<float> values(size * size);
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t i = 0; i < size; ++i)
      values[row * size + i] =
          inputs.moments[row][i] / (factor_at(inputs, row) * factor_at(inputs, i));
  }
  counter_rotate(values, rotation);
  values = transposed<float>(values, size, size);
  counter_rotate(values, rotation);
  upper_ = Dense(values, size);

  double mean = 0, pivots = 0;
  for (std::size_t i = 0; i < size; ++i) mean += upper_[i][i] / static_cast<double>(size);
  factor_damped(upper_, mean, kInputDamping, algebra_);
  for (std::size_t i = 0; i < size; ++i) pivots += upper_[i][i] * upper_[i][i];
  // The inputs are rotated without the division that the weights get.
  return pivots * mean * static_cast<double>(rotation * rotation);
}

void Feedback::factor_outputs(const Side& outputs) {
  const std::size_t count = harms_.size();
  output_shares_ = Dense(count, kOutputGroup);
  const auto moment = [&](std::size_t row, std::size_t column) {
    return outputs.moments[row][column % kOutputGroup] /
           (factor_at(outputs, row) * factor_at(outputs, column));
  };
  for (std::size_t first = 0; first < count; first += kOutputGroup) {
    const std::size_t size = std::min(kOutputGroup, count - first);
    const Dense upper(size, size);
    // Outputs may differ widely in scale, so each is damped by its own moment, and by the median.
    std::vector<float> own(size);
    for (std::size_t i = 0; i < size; ++i) own[i] = moment(first + i, first + i);
    std::ranges::sort(own);
    const double median = own[size / 2];
    for (std::size_t row = 0; row < size; ++row) {
      for (std::size_t i = 0; i < size; ++i) upper[row][i] = moment(first + row, first + i);
      upper[row][row] *= 1 + kOutputDamping;
    }
    factor_damped(upper, median, kOutputDamping, algebra_);
    copy_into(feedback_shares(upper), output_shares_.rows_between(first, first + size));
    for (std::size_t i = 0; i < size; ++i) harms_[first + i] = median * upper[i][i] * upper[i][i];
  }
}

}  // namespace imf
