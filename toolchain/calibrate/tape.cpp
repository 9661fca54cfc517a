#include "calibrate/tape.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.hpp"
#include "kernels/kernels.hpp"

namespace imf {
namespace {

/// Calls task(row, column) for the start of each panel.
template <typename Task>
void each_panel(const DenseView& matrix, const Task& task) {
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    for (std::size_t at = 0; at < matrix.columns; at += kPanel) task(row, at);
  }
}

/// Adds `gradients` times the activation's slope, which is a difference of two nearby values.
void add_slopes(Activation activation, const float* x, const float* gate, const float* gradients,
                float* out) {
  constexpr float kShare = 1.0F / 256, kLeastStep = 1e-20F;
  alignas(native::kCacheLine) std::array<float, 2 * kPanel> around{};
  for (std::size_t i = 0; i < kPanel; ++i) {
    const float step = kShare * std::abs(x[i]) + kLeastStep;
    around[i] = x[i] - step;
    around[kPanel + i] = x[i] + step;
  }
  native::supported_kernels()[0].activate(activation, around.data(), nullptr, 2, around.data(),
                                          kPanel);
  for (std::size_t i = 0; i < kPanel; ++i) {
    const float slope =
        (around[kPanel + i] - around[i]) / (2 * (kShare * std::abs(x[i]) + kLeastStep));
    out[i] += gradients[i] * slope * (gate != nullptr ? gate[i] : 1);
  }
}

}  // namespace

const Dense& Activations::needed_gradients() {
  if (gradients.rows == 0) gradients = Dense(values.rows, values.columns);
  return gradients;
}

Tape::Step& Tape::add_step(std::size_t rows, std::size_t columns) {
  meter_.tick();
  return steps_.emplace_back(Step{{Dense(rows, columns)}});
}

Activations& Tape::input(Dense values, Watcher watcher) {
  const auto backward = [watcher = std::move(watcher)](const Dense& gradients) {
    watcher({}, gradients);
  };
  return steps_.emplace_back(Step{{std::move(values)}, backward}).result;
}

Activations& Tape::rms_norm(Activations& x, std::span<const float> gains) {
  const std::size_t width = gains.size();
  Step& step = add_step(x.values.rows, width);
  std::vector<float> inverses;
  for (std::size_t row = 0; row < x.values.rows; ++row) {
    const float* const in = x.values[row];
    const float inverse = inverses.emplace_back(
        1 / std::sqrt(dot(in, in, width) / static_cast<float>(width) + config_.epsilon));
    for (std::size_t i = 0; i < width; ++i) step.result.values[row][i] = in[i] * inverse * gains[i];
  }
  step.backward = [&x, &normed = step.result.values, gains, inverses,
                   width](const Dense& gradients) {
    const Dense& out = x.needed_gradients();
    for (std::size_t row = 0; row < out.rows; ++row) {
      const float along =
          dot(gradients[row], normed[row], width) * inverses[row] / static_cast<float>(width);
      for (std::size_t i = 0; i < width; ++i)
        out[row][i] += inverses[row] * (gradients[row][i] * gains[i] - x.values[row][i] * along);
    }
  };
  return step.result;
}

Activations& Tape::linear(Activations& x, const DenseView& weights, Watcher watcher,
                          Activations* residual) {
  Step& step = add_step(x.values.rows, weights.rows);
  if (residual != nullptr) copy_into(residual->values, step.result.values);
  algebra_.add_product(step.result.values, x.values, transposed(weights));
  step.backward = [this, &x, weights, watcher = std::move(watcher),
                   residual](const Dense& gradients) {
    watcher(x.values, gradients);
    algebra_.add_product(x.needed_gradients(), gradients, weights);
    if (residual != nullptr) add_into(gradients, residual->needed_gradients());
  };
  return step.result;
}

Activations& Tape::activate(Activations& x, Activations* gate) {
  const auto apply = [&x, activation = config_.activation](const DenseView* factors,
                                                           const DenseView& out) {
    each_panel(out, [&](std::size_t row, std::size_t at) {
      native::supported_kernels()[0].activate(activation, x.values[row] + at,
                                              factors != nullptr ? (*factors)[row] + at : nullptr,
                                              1, out[row] + at, 0);
    });
  };
  Step& step = add_step(x.values.rows, x.values.columns);
  apply(gate != nullptr ? &gate->values : nullptr, step.result.values);
  step.backward = [this, &x, gate, apply](const Dense& gradients) {
    if (gate != nullptr) apply(&gradients, gate->needed_gradients());
    each_panel(x.needed_gradients(), [&](std::size_t row, std::size_t at) {
      add_slopes(config_.activation, x.values[row] + at,
                 gate != nullptr ? gate->values[row] + at : nullptr, gradients[row] + at,
                 x.gradients[row] + at);
    });
  };
  return step.result;
}

Activations& Tape::attend(const Columns& q, const Columns& k, const Columns& v,
                          const AttentionPlan& plan) {
  Step& step = add_step(q.of.values.rows, config_.d_inner());
  const auto views = [q, k, v, width = step.result.values.columns](Dense Activations::* part) {
    const auto of = [&](const Columns& own) {
      return (own.of.*part).columns_between(own.first, own.first + width);
    };
    return Projections{of(q), of(k), of(v)};
  };
  const auto heads = std::make_shared<std::vector<AttentionHead>>();
  for (std::size_t index = 0; index < plan.queries.size() * config_.num_heads; ++index)
    heads->emplace_back(config_, plan, index);
  parallel_for(heads->size(), threads_, meter_, [&](std::size_t index) {
    (*heads)[index].forward(views(&Activations::values), step.result.values);
  });
  step.backward = [this, q, k, v, views, heads](const Dense& gradients) {
    for (const Columns& columns : {q, k, v}) columns.of.needed_gradients();
    parallel_for(heads->size(), threads_, meter_, [&](std::size_t index) {
      (*heads)[index].backward(views(&Activations::values), gradients,
                               views(&Activations::gradients));
    });
  };
  return step.result;
}

void Tape::backward() {
  for (; !steps_.empty(); steps_.pop_back()) {
    steps_.back().backward(steps_.back().result.needed_gradients());
    meter_.tick();
  }
}

}  // namespace imf
