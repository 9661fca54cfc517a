#include "calibrate/neuron_order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace imf {
namespace {

constexpr float kOwnDamping = 0.01F, kSharedDamping = 0.01F;
constexpr std::size_t kRounds = 32;

/// Returns [H^-1 | W], where W starts at a panel boundary. Dropping a neuron is one step of
/// elimination on this table.
Dense surgeon_table(const Dense& moments, const Dense& down, Algebra& algebra) {
  const std::size_t size = moments.rows, second = native::padded(size);
  std::vector<std::size_t> all(size);
  std::iota(all.begin(), all.end(), 0);
  const Dense factored(size, second + size);
  copy_into(damped_moments(moments, all), factored);
  for (std::size_t i = 0; i < size; ++i) factored[i][second + i] = 1;
  algebra.factor(factored, kOwnDamping / 2);
  const DenseView root = factored.columns_between(second, second + size);

  Dense table(size, second + down.columns);
  algebra.add_product(table.columns_between(0, size), transposed(root), root, 1,
                      Algebra::Part::upper);
  mirror(table.columns_between(0, size));
  copy_into(down, table.columns_between(second, table.columns));
  return table;
}

/// Moves the `count` cheapest of `kept` to `dropped`, and lets the others take over their work. The
/// weights' sizes are those of the round's start. The pivots are kept fresh, so that of two neurons
/// that stand in for each other, only one goes.
void drop_round(const Dense& table, std::size_t count, std::vector<std::size_t>& kept,
                std::vector<std::size_t>& dropped, Algebra& algebra) {
  const std::size_t size = table.rows, second = native::padded(size);
  std::vector<double> squares(size), pivots(size);
  for (const std::size_t neuron : kept) {
    const std::span weights(table[neuron] + second, table.columns - second);
    squares[neuron] = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    pivots[neuron] = table[neuron][neuron];
  }
  const Dense steps(count, table.columns);
  for (std::size_t step = 0; step < count; ++step) {
    const auto cheapest = std::ranges::min_element(kept, {}, [&](std::size_t neuron) {
      return pivots[neuron] > 0 ? squares[neuron] / pivots[neuron] : INFINITY;
    });
    const std::size_t neuron = dropped.emplace_back(*cheapest);
    kept.erase(cheapest);
    const std::span row(steps[step], table.columns);
    std::copy_n(table[neuron], row.size(), row.begin());
    for (std::size_t earlier = 0; earlier < step; ++earlier) {
      const float share = steps[earlier][neuron];
      std::transform(row.begin(), row.end(), steps[earlier], row.begin(),
                     [share](float value, float other) { return value - share * other; });
    }
    const float inverse = row[neuron] > 0 ? 1 / std::sqrt(row[neuron]) : 0;
    for (float& value : row) value *= inverse;
    for (const std::size_t other : kept)
      pivots[other] -= static_cast<double>(row[other]) * row[other];
  }
  algebra.add_product(table, transposed(steps.columns_between(0, size)), steps, -1);
}

}  // namespace

Dense moments_among(const DenseView& moments, std::span<const std::size_t> neurons) {
  Dense chosen(neurons.size(), neurons.size());
  for (std::size_t row = 0; row < neurons.size(); ++row) {
    for (std::size_t column = 0; column < neurons.size(); ++column)
      chosen[row][column] = moments[neurons[row]][neurons[column]];
  }
  return chosen;
}

Dense damped_moments(const Dense& moments, std::span<const std::size_t> neurons) {
  std::vector<float> live;
  for (std::size_t i = 0; i < moments.rows; ++i) {
    if (std::isnormal(moments[i][i])) live.push_back(moments[i][i]);
  }
  // A few neurons are far larger than the rest, so the median sets the scale.
  std::ranges::sort(live);
  const float typical = live.empty() ? 1 : live[live.size() / 2];
  Dense damped = moments_among(moments, neurons);
  for (std::size_t row = 0; row < neurons.size(); ++row) {
    for (float& value : std::span(damped[row], neurons.size())) value /= typical;
    damped[row][row] += kOwnDamping * damped[row][row] + kSharedDamping;
  }
  return damped;
}

std::vector<std::size_t> order_neurons(const Dense& moments, const Dense& down, std::size_t count,
                                       Algebra& algebra) {
  const Dense table = surgeon_table(moments, down, algebra);
  std::vector<std::size_t> kept(moments.rows), dropped;
  std::iota(kept.begin(), kept.end(), 0);
  // The rounds do not depend on `count`, so a longer order starts as a shorter one does.
  const std::size_t in_round = native::divide_up(moments.rows, kRounds);
  while (dropped.size() < count)
    drop_round(table, std::min(in_round, count - dropped.size()), kept, dropped, algebra);
  kept.insert(kept.end(), dropped.rbegin(), dropped.rend());
  return kept;
}

}  // namespace imf
