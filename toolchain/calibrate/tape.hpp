// T5's operations in fp32, recorded so that gradients can flow back through them. Only activations
// get gradients, since no weight is trained.
#pragma once

#include <deque>
#include <functional>
#include <span>

#include "algebra/algebra.hpp"
#include "base/meter.hpp"
#include "calibrate/attention_head.hpp"

namespace imf {

/// One row for each token.
struct Activations {
  Dense values;
  Dense gradients{};  ///< Made when they are first needed.

  const Dense& needed_gradients();
};

/// Some columns of activations.
struct Columns {
  Activations& of;
  std::size_t first = 0;
};

/// The arguments must outlive the tape. `meter` counts nothing, but can cancel.
class Tape {
 public:
  /// Called with a matmul's inputs, and the gradients at its outputs.
  using Watcher = std::function<void(const DenseView& inputs, const DenseView& gradients)>;

  Tape(const Config& config, Algebra& algebra, int threads, Meter& meter)
      : config_(config), algebra_(algebra), threads_(threads), meter_(meter) {}

  /// `watcher` is called with the gradients of `values`.
  Activations& input(Dense values, Watcher watcher);
  Activations& rms_norm(Activations& x, std::span<const float> gains);
  /// x W^T, plus any `residual`.
  Activations& linear(Activations& x, const DenseView& weights, Watcher watcher,
                      Activations* residual = nullptr);
  /// activation(x), times any `gate`.
  Activations& activate(Activations& x, Activations* gate);
  Activations& attend(const Columns& q, const Columns& k, const Columns& v,
                      const AttentionPlan& plan);

  /// Backpropagates from the gradients of the last result, and frees each result in turn.
  void backward();

 private:
  struct Step {
    Activations result;
    std::function<void(const Dense& gradients)> backward{};
  };

  Step& add_step(std::size_t rows, std::size_t columns);

  const Config& config_;
  Algebra& algebra_;
  int threads_;
  Meter& meter_;
  std::deque<Step> steps_;
};

}  // namespace imf
