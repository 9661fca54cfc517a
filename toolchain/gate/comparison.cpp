#include "gate/comparison.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "search/logits.hpp"

namespace imf {
namespace {

/// KL(reference || zip), in double precision: a faithful fp32 zip scores about 1e-12.
double divergence(std::span<const float> reference, std::span<const float> zip, double zip_scale) {
  const auto log_softmax = [](std::span<const float> logits, double scale) {
    Eigen::ArrayXd values =
        Eigen::Map<const Eigen::ArrayXf>(logits.data(), std::ssize(logits)).cast<double>() * scale;
    values -= values.maxCoeff();
    return Eigen::ArrayXd(values - std::log(values.exp().sum()));
  };
  const Eigen::ArrayXd expected = log_softmax(reference, 1);
  return std::max(0.0, (expected.exp() * (expected - log_softmax(zip, zip_scale))).sum());
}

}  // namespace

void add_position(Finding& finding, std::span<const float> expected, std::span<const float> actual,
                  double rescaling) {
  finding.margins.push_back(margin_of(expected));
  finding.flips.push_back(best_token(actual) != best_token(expected) ? 1 : 0);
  finding.kld_sum += divergence(expected, actual, 1);
  finding.rescaled_kld_sum += divergence(expected, actual, rescaling);
}

Finding compare(const Answer& answer, const GreedyRow& row, double rescaling) {
  Finding finding;
  finding.greedy = answer.greedy;
  finding.reference = row.greedy;
  for (std::size_t at = 0; at < answer.gold_logits.size() / row.gold_logits.vocab_size; ++at) {
    const std::span<const float> expected = row.gold_logits[at];
    const auto actual =
        std::span(answer.gold_logits).subspan(at * expected.size(), expected.size());
    const int best = best_token(expected);
    add_position(finding, expected, actual, rescaling);
    if (at < answer.plain_choices.size())
      finding.plain_flips.push_back(answer.plain_choices[at] != best ? 1 : 0);
    if (at < answer.stepped_choices.size())
      finding.stepped_flips.push_back(answer.stepped_choices[at] != best ? 1 : 0);
  }
  finding.shared_steps = row.greedy_margins.size();
  if (answer.greedy.tokens != row.greedy.tokens) {
    const std::size_t step = std::ranges::mismatch(row.greedy.tokens, answer.greedy.tokens).in1 -
                             row.greedy.tokens.begin();
    finding.shared_steps = step + 1;
    finding.parting_margin = row.greedy_margins.at(step);
  }
  return finding;
}

}  // namespace imf
