#include "calibrate/attention_head.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/algebra.hpp"

namespace imf {
namespace {

/// Tiny probabilities become zeros, since their products would be denormal, and so very slow.
void softmax(std::span<float> scores) {
  constexpr float kNegligible = -16;
  const float best = std::ranges::max(scores);
  float total = 0;
  for (float& score : scores)
    total += score = score - best > kNegligible ? std::exp(score - best) : 0;
  for (float& score : scores) score /= total;
}

}  // namespace

AttentionHead::AttentionHead(const Config& config, const AttentionPlan& plan, std::size_t index)
    : queries_(plan.queries[index / config.num_heads]),
      keys_(plan.keys[index / config.num_heads]),
      width_(config.d_kv),
      column_(index % config.num_heads * width_),
      zero_distance_(config.max_distance) {
  const std::size_t distances = plan.bias.size() / config.num_heads;
  bias_ = plan.bias.subspan(index % config.num_heads * distances, distances);
}

void AttentionHead::forward(const Projections& x, const DenseView& out) {
  Algebra algebra(1);
  shares_ = algebra.product(own(x.q, queries_), transposed(own(x.k, keys_)));
  for (std::size_t query = 0; query < shares_.rows; ++query) {
    const std::span scores(shares_[query], shares_.columns);
    for (std::size_t key = 0; key < scores.size() && !bias_.empty(); ++key) {
      const std::ptrdiff_t place = zero_distance_ + static_cast<std::ptrdiff_t>(key - query);
      scores[key] += bias_[std::clamp<std::ptrdiff_t>(place, 0, std::ssize(bias_) - 1)];
    }
    softmax(scores);
  }
  copy_into(algebra.product(shares_, own(x.v, keys_)), own(out, queries_));
}

void AttentionHead::backward(const Projections& x, const DenseView& of_out,
                             const Projections& gradients) const {
  Algebra algebra(1);
  const DenseView of_own = own(of_out, queries_);
  add_into(algebra.product(transposed(shares_), of_own), own(gradients.v, keys_));
  const Dense of_scores = algebra.product(of_own, transposed(own(x.v, keys_)));
  for (std::size_t query = 0; query < shares_.rows; ++query) {
    const float mean = dot(shares_[query], of_scores[query], shares_.columns);
    for (std::size_t key = 0; key < shares_.columns; ++key)
      of_scores[query][key] = shares_[query][key] * (of_scores[query][key] - mean);
  }
  add_into(algebra.product(of_scores, own(x.k, keys_)), own(gradients.q, queries_));
  add_into(algebra.product(transposed(of_scores), own(x.q, queries_)), own(gradients.k, keys_));
}

}  // namespace imf
