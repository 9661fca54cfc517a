#include "gate/reference_pass.hpp"

#include <algorithm>

#include "runtime/logits.hpp"
#include "runtime/search.hpp"

namespace imf {
namespace {

using Matrix = Reference::Matrix;
using Sequences = std::vector<Reference::Sequence*>;

constexpr std::size_t kTokensPerRun = 2048;

std::span<const float> row_of(const Matrix& logits, Eigen::Index row) {
  return {logits.row(row).data(), static_cast<std::size_t>(logits.cols())};
}

float margin_of(std::span<const float> logits) {
  std::array<float, 2> best{};
  std::ranges::partial_sort_copy(logits, best, std::greater());
  return best[0] - best[1];
}

/// Calls `work(first, last)` on runs of rows, to bound the memory of activations.
template <typename Work>
void in_runs(const std::vector<Tokens>& rows, const Work& work) {
  for (std::ptrdiff_t first = 0, last = 0; first < std::ssize(rows); first = last) {
    for (std::size_t tokens = 0; last < std::ssize(rows) && tokens < kTokensPerRun; ++last) {
      tokens += rows[last].size();
    }
    work(first, last);
  }
}

std::vector<Matrix> decode(const Reference& reference, const Sequences& sequences,
                           const std::vector<Tokens>& fed, Meter& meter) {
  std::vector<Matrix> logits;
  in_runs(fed, [&](std::ptrdiff_t first, std::ptrdiff_t last) {
    std::ranges::move(reference.decode({sequences.begin() + first, sequences.begin() + last},
                                       {fed.begin() + first, fed.begin() + last}, meter),
                      std::back_inserter(logits));
  });
  return logits;
}

/// Takes greedy steps for as long as the tokens that were fed are the ones it would have chosen.
/// Returns whether the output has ended.
bool follow(const Matrix& logits, const Tokens& fed, int cap, ReferenceRow& row) {
  for (Eigen::Index step = 0; step < logits.rows(); ++step) {
    if (step > 0 && fed[step] != row.greedy.tokens.back()) break;
    const int token = best_token(row_of(logits, step));
    row.greedy_margins.push_back(margin_of(row_of(logits, step)));
    if (token == kEndToken) return true;
    row.greedy.tokens.push_back(token);
    row.greedy.capped = std::ssize(row.greedy.tokens) == cap;
    if (row.greedy.capped) return true;
  }
  return false;
}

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

std::vector<ReferenceRow> run_reference(const Reference& reference, const Chunk& chunk,
                                        const std::vector<Answer>& drafts, int max_len,
                                        Meter& meter) {
  std::vector<Tokens> inputs;
  std::vector<Tokens> fed;
  for (const Record* row : chunk) {
    inputs.push_back(encode_text(row->input));
    fed.push_back(shift_right(encode_text(row->target)));
  }
  std::vector<Reference::Sequence> sequences;
  in_runs(inputs, [&](std::ptrdiff_t first, std::ptrdiff_t last) {
    std::ranges::move(reference.encode({inputs.begin() + first, inputs.begin() + last}, meter),
                      std::back_inserter(sequences));
  });
  Sequences open;
  for (Reference::Sequence& sequence : sequences) open.push_back(&sequence);

  std::vector<ReferenceRow> rows(chunk.size());
  std::vector<Matrix> logits = decode(reference, open, fed, meter);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].gold_logits = std::move(logits[i]);
    sequences[i].length = 0;
    Tokens draft = drafts[i].greedy.tokens;
    if (!drafts[i].greedy.capped) draft.push_back(kEndToken);
    fed[i] = shift_right(draft);
  }
  while (!open.empty()) {
    logits = decode(reference, open, fed, meter);
    Sequences still_open;
    std::vector<Tokens> next;
    for (std::size_t i = 0; i < open.size(); ++i) {
      const std::size_t index = open[i] - sequences.data();
      ReferenceRow& row = rows[index];
      if (follow(logits[i], fed[i], length_cap(max_len, chunk[index]->input.size()), row)) continue;
      open[i]->length = std::ssize(row.greedy.tokens);
      still_open.push_back(open[i]);
      next.push_back({row.greedy.tokens.back()});
    }
    open = std::move(still_open);
    fed = std::move(next);
  }
  return rows;
}

Finding compare(const Answer& answer, const ReferenceRow& row, std::int64_t d_model) {
  Finding finding;
  finding.greedy = answer.greedy;
  finding.reference = row.greedy;
  for (Eigen::Index at = 0; at < std::ssize(answer.gold_logits) / row.gold_logits.cols(); ++at) {
    const std::span<const float> expected = row_of(row.gold_logits, at);
    const auto actual =
        std::span(answer.gold_logits).subspan(at * expected.size(), expected.size());
    const int best = best_token(expected);
    finding.margins.push_back(margin_of(expected));
    finding.flips.push_back(best_token(actual) != best ? 1 : 0);
    if (at < std::ssize(answer.plain_choices))
      finding.plain_flips.push_back(answer.plain_choices[at] != best ? 1 : 0);
    if (at < std::ssize(answer.stepped_choices))
      finding.stepped_flips.push_back(answer.stepped_choices[at] != best ? 1 : 0);
    finding.kld_sum += divergence(expected, actual, 1);
    finding.rescaled_kld_sum +=
        divergence(expected, actual, std::sqrt(static_cast<double>(d_model)));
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
