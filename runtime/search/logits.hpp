// Reading one position's logits.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace imf {

/// The first maximum wins.
inline int best_token(std::span<const float> logits) {
  return static_cast<int>(std::ranges::max_element(logits) - logits.begin());
}

inline int best_besides(int token, std::span<const float> logits) {
  int best = token == 0 ? 1 : 0;
  for (int id = 0; id < std::ssize(logits); ++id)
    best = id != token && logits[id] > logits[best] ? id : best;
  return best;
}

/// What to subtract from a logit to get its log-probability.
inline double log_sum_exp(std::span<const float> logits) {
  const float largest = std::ranges::max(logits);
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  return largest + std::log(sum);
}

}  // namespace imf
