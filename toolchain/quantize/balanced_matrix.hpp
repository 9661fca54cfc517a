// A matrix or a table that is balanced, but not yet rotated or rounded.
#pragma once

#include <functional>
#include <memory>

#include "quantize/balance.hpp"
#include "quantize/feedback.hpp"
#include "quantize/rounding.hpp"
#include "quantize/weight_group.hpp"

namespace imf {

struct BalancedMatrix {
  MatrixSpec spec;
  float largest = 0;
  std::function<std::vector<float>()> load;  ///< [heads, outputs, inputs]
  Rescaling rescaling{};                     ///< The rescaling that `load` has applied.
  /// The input moments hold each head's own in turn, or else one set that all heads share.
  ProductMoments moments{};
  std::shared_ptr<Algebra> algebra{};  ///< Needed with moments.
  float step = 0;                      ///< As `Steps` has it, or 0.

  /// Returns the tensors in the order in which `stored_matrix` lists them.
  [[nodiscard]] std::vector<Blob> in_form(MatrixForm form) const;
  /// Returns the rows, rounded to the grid if there is a `step`.
  [[nodiscard]] std::vector<float> as_table() const;
  /// The divergence that a step of 1 would cause, up to a factor that all matrices share. It grows
  /// with the step's square. Without reliable moments it is 0.
  [[nodiscard]] double sensitivity(bool is_table) const;

 private:
  /// Null without reliable moments.
  [[nodiscard]] std::unique_ptr<Feedback> feedback(std::int64_t rotation,
                                                   std::size_t head = 0) const;
  [[nodiscard]] std::size_t separate_heads() const;
  [[nodiscard]] std::vector<Blob> in_int8(const std::vector<float>& rows) const;
};

}  // namespace imf
