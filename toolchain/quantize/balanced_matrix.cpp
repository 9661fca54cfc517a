#include "quantize/balanced_matrix.hpp"

#include <algorithm>
#include <cmath>

#include "quantize/quantizer.hpp"
#include "quantize/rotation.hpp"
#include "tensors/transpose.hpp"

namespace imf {
namespace {

double root_mean_square(std::span<const float> values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return std::sqrt(sum / static_cast<double>(values.size()));
}

/// Returns each row's quantization step, given the matrix's. Rows that do more harm get finer
/// steps. The steps go only halfway to equal harm, since all rows share one Huffman code, which
/// suits rows that are alike.
std::vector<float> row_steps(std::span<const float> rows, std::size_t columns, float step,
                             const Feedback* feedback) {
  if (step == 0) return {};
  std::vector<float> steps, stakes;
  for (std::size_t row = 0; row < rows.size() / columns; ++row) {
    const double size = root_mean_square(rows.subspan(row * columns, columns));
    steps.push_back(static_cast<float>(step * size));
    const double harm = feedback != nullptr ? size * size * feedback->harm_of(row) : 1;
    stakes.push_back(static_cast<float>(std::sqrt(std::sqrt(harm))));
  }
  const auto typical = static_cast<float>(root_mean_square(stakes));
  for (std::size_t row = 0; row < steps.size() && typical > 0; ++row)
    steps[row] /= std::max(stakes[row] / typical, 0.4F);
  return steps;
}

}  // namespace

std::size_t BalancedMatrix::separate_heads() const {
  return moments.inputs ? moments.inputs->rows / spec.inputs : 1;
}

std::unique_ptr<Feedback> BalancedMatrix::feedback(std::int64_t rotation, std::size_t head) const {
  if (!moments.are_reliable) return nullptr;
  const std::size_t first = head * spec.inputs, end = first + spec.inputs;
  const std::span<const float> factors = rescaling.column_factors;
  return std::make_unique<Feedback>(
      Feedback::Side{moments.inputs->rows_between(first, end).columns_between(first, end),
                     factors.empty() ? factors : factors.subspan(first, spec.inputs)},
      rotation,
      Feedback::Side{moments.outputs ? DenseView(*moments.outputs) : DenseView(),
                     rescaling.row_factors},
      spec.outputs * std::max<std::int64_t>(spec.heads, 1) / separate_heads(), *algebra);
}

std::vector<Blob> BalancedMatrix::in_int8(const std::vector<float>& rows) const {
  const auto round = [&, each = rows.size() / separate_heads()](std::size_t head) {
    const auto own = std::span(rows).subspan(head * each, each);
    const std::unique_ptr<Feedback> errors = feedback(rotation_size(spec.inputs), head);
    return quantize_int8(own, spec.inputs, row_steps(own, spec.inputs, step, errors.get()),
                         errors.get());
  };
  Int8Rows rounded = round(0);
  for (std::size_t head = 1; head < separate_heads(); ++head) {
    const Int8Rows more = round(head);
    rounded.values.insert(rounded.values.end(), more.values.begin(), more.values.end());
    rounded.scales.insert(rounded.scales.end(), more.scales.begin(), more.scales.end());
  }
  for (float& scale : rounded.scales) scale /= kActivationLevels;
  return {Blob(transposed<std::int8_t>(rounded.values, spec.outputs, spec.inputs)),
          Blob(std::move(rounded.scales))};
}

std::vector<float> BalancedMatrix::as_table() const {
  std::vector<float> rows = load();
  if (step > 0)
    coarsen(rows, spec.inputs, row_steps(rows, spec.inputs, step, nullptr), feedback(1).get());
  return rows;
}

std::vector<Blob> BalancedMatrix::in_form(MatrixForm form) const {
  if (form == MatrixForm::f32)
    return {Blob(transposed<float>(as_table(), spec.outputs, spec.inputs))};
  if (form == MatrixForm::f16)
    return {Blob(transposed<_Float16>(as_table(), spec.outputs, spec.inputs))};
  std::vector<float> rows = load();
  const std::int64_t rotation = rotation_size(spec.inputs);
  counter_rotate(rows, rotation);
  if (form == MatrixForm::int8) return in_int8(rows);
  Int4Rows rounded = quantize_int4(rows, spec.inputs, feedback(rotation).get());
  return {Blob(std::move(rounded.nibbles)), Blob(std::move(rounded.scales)),
          Blob(std::vector{rounded.scale_unit})};
}

double BalancedMatrix::sensitivity(bool is_table) const {
  if (!moments.are_reliable) return 0;
  const std::int64_t rotation = is_table ? 1 : rotation_size(spec.inputs);
  std::vector<float> rows = load();
  counter_rotate(rows, rotation);
  const std::unique_ptr<Feedback> errors = feedback(rotation);
  double sum = 0;
  for (std::size_t row = 0;
       const double own : row_steps(rows, spec.inputs, 1, is_table ? nullptr : errors.get()))
    sum += own * own * errors->harm_of(row++);
  return sum;
}

}  // namespace imf
