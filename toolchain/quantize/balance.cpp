#include "quantize/balance.hpp"

#include <algorithm>
#include <cmath>

namespace imf {
namespace {

using Factors = std::vector<float>;

constexpr double kWidestRatio = 1 << 12;

/// Turns the squares of the desired factors into factors with a median of 1. The bounds keep dead
/// channels finite.
Factors factors_from_squares(std::vector<double> squares) {
  for (double& square : squares) square = std::isnan(square) ? 0 : square;
  std::vector<double> live = squares;
  std::erase_if(live, [](double square) { return square == 0 || std::isinf(square); });
  std::ranges::sort(live);
  Factors factors(squares.size(), 1);
  for (std::size_t i = 0; i < factors.size() && !live.empty(); ++i) {
    const double ratio = std::sqrt(squares[i] / live[live.size() / 2]);
    factors[i] = static_cast<float>(std::clamp(ratio, 1 / kWidestRatio, kWidestRatio));
  }
  return factors;
}

Factors inverse(Factors factors) {
  for (float& factor : factors) factor = 1 / factor;
  return factors;
}

class Balancer {
 public:
  Balancer(const Config& config, const Survey& survey) : config_(config), survey_(survey) {}

  void add(const LayerLayout& layer) {
    level_inputs(layer.self.norm, {layer.self.q, layer.self.k, layer.self.v});
    share({layer.self.v}, layer.self.o);
    if (layer.cross) add_cross_attention(*layer.cross);

    const FeedForwardLayout& dense = layer.feed_forward;
    if (dense.up) {
      level_inputs(dense.norm, {dense.activated, *dense.up});
      share({*dense.up, dense.activated}, dense.down);
    } else {
      level_inputs(dense.norm, {dense.activated});
      // Of the activations, only ReLU commutes with a scale factor.
      if (config_.activation == Activation::relu) share({dense.activated}, dense.down);
    }
  }

  Balance balance;

 private:
  /// The factors that give every input column of `readers` the same norm when divided out.
  [[nodiscard]] Factors column_sizes(const std::vector<TensorSpec>& readers) const {
    std::vector<double> squares(readers[0].columns());
    for (const TensorSpec& reader : readers) {
      const Factors& norms = survey_[reader].column_norms;
      double total = 0;
      for (const double norm : norms) total += norm * norm;
      for (std::size_t i = 0; i < norms.size() && total > 0; ++i) {
        squares[i] += static_cast<double>(norms[i]) * norms[i] / total;
      }
    }
    return factors_from_squares(squares);
  }

  /// Moves the size of each of the readers' columns into the norm's weight.
  void level_inputs(const TensorSpec& norm, const std::vector<TensorSpec>& readers) {
    const Factors sizes = column_sizes(readers);
    balance[norm.name].column_factors = sizes;
    for (const TensorSpec& reader : readers) balance[reader.name].column_factors = inverse(sizes);
  }

  /// The factors that make each channel as large as the weights that read it. The product of the
  /// writers' row norms stands in for the channel's size, so no data is needed.
  [[nodiscard]] Factors even_split(const std::vector<TensorSpec>& writers,
                                   const Factors& reader_norms) const {
    std::vector<double> squares(reader_norms.begin(), reader_norms.end());
    for (const TensorSpec& writer : writers) {
      for (std::size_t i = 0; i < squares.size(); ++i) squares[i] /= survey_[writer].row_norms[i];
    }
    return factors_from_squares(squares);
  }

  /// The first writer takes the factors.
  void share(const std::vector<TensorSpec>& writers, const TensorSpec& reader) {
    const Factors factors = even_split(writers, survey_[reader].column_norms);
    balance[writers[0].name].row_factors = factors;
    balance[reader.name].column_factors = inverse(factors);
  }

  void add_cross_attention(const AttentionLayout& cross) {
    level_inputs(cross.norm, {cross.q});
    share({cross.v}, cross.o);
    const Factors factors = even_split({cross.q}, survey_[cross.k].row_norms);
    balance[cross.q.name].row_factors = factors;
    balance[cross.k.name].row_factors = inverse(factors);
    // The encoder's output is fixed by the format, so its norm cannot absorb these factors.
    for (const TensorSpec& reader : {cross.k, cross.v}) {
      balance[reader.name].input_factors = column_sizes({reader});
      balance[reader.name].column_factors = inverse(balance[reader.name].input_factors);
    }
  }

  const Config& config_;
  const Survey& survey_;
};

}  // namespace

void Rescaling::apply(std::vector<float>& values, std::size_t columns) const {
  if (row_factors.empty() && column_factors.empty()) return;
  const Factors by_column = column_factors.empty() ? Factors(columns, 1) : column_factors;
  for (std::size_t row = 0; row < values.size() / columns; ++row) {
    const float by_row = row_factors.empty() ? 1 : row_factors[row];
    float* line = &values[row * columns];
    for (std::size_t column = 0; column < columns; ++column)
      line[column] *= by_row * by_column[column];
  }
}

Balance balance_channels(const Config& config, const Layout& layout, const Survey& survey) {
  Balancer balancer(config, survey);
  for (const StackLayout* stack : {&layout.encoder, &layout.decoder}) {
    for (const LayerLayout& layer : stack->layers) balancer.add(layer);
  }
  return std::move(balancer.balance);
}

}  // namespace imf
