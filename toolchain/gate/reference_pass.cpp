#include "gate/reference_pass.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <utility>

#include "search/logits.hpp"
#include "search/search.hpp"

namespace imf {
namespace {

constexpr std::size_t kTokensPerRun = 2048;

float margin_of(std::span<const float> logits) {
  std::array<float, 2> best{};
  std::ranges::partial_sort_copy(logits, best, std::greater());
  return best[0] - best[1];
}

/// Joins the results of `work` on runs of rows, which bound the memory of activations.
template <typename Row, typename Length, typename Work>
auto in_runs(const std::vector<Row>& rows, const Length& length_of, const Work& work) {
  decltype(work(rows)) results;
  for (std::size_t first = 0, last = 0; first < rows.size(); first = last) {
    for (std::size_t tokens = 0; last < rows.size() && tokens < kTokensPerRun; ++last)
      tokens += length_of(rows[last]);
    std::ranges::move(work(std::span(rows).subspan(first, last - first)),
                      std::back_inserter(results));
  }
  return results;
}

/// Takes greedy steps for as long as the tokens that were fed are the ones it would have chosen.
/// Returns whether the output has ended.
bool follow(const Logits& logits, const Tokens& fed, int cap, ReferenceRow& row) {
  for (std::size_t step = 0; step < logits.size(); ++step) {
    if (step > 0 && fed[step] != row.greedy.tokens.back()) break;
    const int token = best_token(logits[step]);
    row.greedy_margins.push_back(margin_of(logits[step]));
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

std::vector<ReferenceRow> run_reference(const Engine& reference, const Chunk& chunk,
                                        const std::vector<Answer>& drafts, int max_len,
                                        Meter& meter) {
  std::vector<Tokens> inputs;
  for (const Record* row : chunk) inputs.push_back(tokenize(row->input));
  const Sequences sequences = in_runs(
      inputs, [](const Tokens& row) { return row.size(); },
      [&](std::span<const Tokens> run) { return reference.encode(run, meter); });
  std::vector<Feed> feeds;
  const auto decode = [&] {
    return in_runs(
        feeds, [](const Feed& feed) { return feed.tokens.size(); },
        [&](std::span<const Feed> run) { return corrected_pass(reference, run, meter); });
  };

  for (std::size_t i = 0; i < chunk.size(); ++i)
    feeds.push_back({sequences[i].get(), shift_right(tokenize(chunk[i]->targets[0]))});
  std::vector<Logits> logits = decode();
  std::vector<ReferenceRow> rows(chunk.size());
  std::vector<std::size_t> open;  // Which row each feed is for.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].gold_logits = std::move(logits[i]);
    sequences[i]->rewind(0);
    Tokens draft = drafts[i].greedy.tokens;
    if (!drafts[i].greedy.capped) draft.push_back(kEndToken);
    // A zip of another model may have written ids that the reference lacks.
    for (int& token : draft)
      token = std::cmp_less(token, rows[i].gold_logits.vocab_size) ? token : kPadToken;
    feeds[i].tokens = shift_right(draft);
    open.push_back(i);
  }
  while (!open.empty()) {
    logits = decode();
    std::size_t kept = 0;
    for (std::size_t i = 0; i < open.size(); ++i) {
      ReferenceRow& row = rows[open[i]];
      if (follow(logits[i], feeds[i].tokens, length_cap(max_len, chunk[open[i]]->input.size()),
                 row))
        continue;
      feeds[i].sequence->rewind(row.greedy.tokens.size());
      feeds[kept] = {feeds[i].sequence, {row.greedy.tokens.back()}};
      open[kept++] = open[i];
    }
    feeds.resize(kept);
    open.resize(kept);
  }
  return rows;
}

void add_position(Finding& finding, std::span<const float> expected, std::span<const float> actual,
                  double rescaling) {
  finding.margins.push_back(margin_of(expected));
  finding.flips.push_back(best_token(actual) != best_token(expected) ? 1 : 0);
  finding.kld_sum += divergence(expected, actual, 1);
  finding.rescaled_kld_sum += divergence(expected, actual, rescaling);
}

Finding compare(const Answer& answer, const ReferenceRow& row, double rescaling) {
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
