#include "gate/zip_pass.hpp"

#include <algorithm>
#include <cmath>

#include "gate/drafted_search.hpp"
#include "gate/forced_batch.hpp"
#include "gate/greedy_rows.hpp"
#include "search/logits.hpp"
#include "search/search.hpp"

namespace imf {
namespace {

using RowIndices = std::vector<std::size_t>;

/// Whether each token of the output, and its end, leads by at least `least_margin`.
bool surely_chooses(const Logits& logits, const Output& output, float least_margin) {
  for (std::size_t at = 0; at < logits.size(); ++at) {
    const int token = at < output.tokens.size() ? output.tokens[at] : kEndToken;
    if (best_token(logits[at]) != token || margin_of(logits[at]) < least_margin) return false;
  }
  return true;
}

/// Compares only the positions that both have.
float largest_gap(const Logits& start, const Logits& whole) {
  float gap = 0;
  for (std::size_t at = 0; at < std::min(start.values.size(), whole.values.size()); ++at)
    gap = std::max(gap, std::abs(start.values[at] - whole.values[at]));
  return gap;
}

/// As many rows of a chunk as the graphs take at once. Each row is encoded once, for all its
/// decoder calls.
class GraphBatch {
 public:
  /// `first` is the index of the first row in its chunk.
  GraphBatch(const GatedGraphs& graphs, std::span<const Record* const> rows, std::size_t first,
             int max_len, std::size_t vocab_size, Meter& meter)
      : graphs_(graphs),
        meter_(meter),
        inputs_(inputs_of(rows)),
        forced_(graphs.chosen->encode(inputs_, meter), vocab_size, meter),
        answers_(rows.size()) {
    // One row in this many also goes through decoder.onnx, and step by step through the KV cache.
    constexpr std::size_t kSampleStride = 8;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      gold_.push_back(shift_right(tokenize(rows[row]->targets[0])));
      rules_.push_back({.cap = length_cap(max_len, rows[row]->input.size())});
      all_.push_back(row);
      if ((first + row) % kSampleStride == 0) sampled_.push_back(row);
    }
  }

  std::vector<Answer> answer(std::span<const Output> drafts) && {
    const Engine& engine = *graphs_.chosen;
    in_bulk_ = forced_.logits(engine, in_bulk(engine), all_, gold_);
    note_choices(forced_.logits(*graphs_.plain, in_bulk(*graphs_.plain), sampled_, gold_),
                 &Answer::plain_choices);
    if (engine.traits().has_cache) {
      const std::vector<Logits> stepped = forced_.logits(engine, in_steps(), sampled_, gold_);
      note_choices(stepped, &Answer::stepped_choices);
      decode_by_steps(drafts.empty() ? all_ : confirm(drafts, stepped));
    } else {
      graphs_.drafter ? decode_with_drafter() : decode_by_steps(all_);
    }
    for (const std::size_t row : all_) {
      answers_[row].vocab_size = in_bulk_[row].vocab_size;
      answers_[row].logit_correction = engine.traits().logit_correction.value_or(1);
      answers_[row].gold_logits = std::move(in_bulk_[row].values);
    }
    return std::move(answers_);
  }

 private:
  void decode_by_steps(const RowIndices& rows) {
    std::vector<OutputRules> rules;
    for (const std::size_t row : rows) rules.push_back(rules_[row]);
    for (auto row = rows.begin();
         Hypothesis& found : greedy_search(*graphs_.chosen, forced_.fresh(rows), rules, meter_))
      answers_[*row++].greedy = {std::move(found.tokens), found.truncated};
  }

  void decode_with_drafter() {
    std::vector<GreedyRow> rows =
        drafted_search(*graphs_.chosen, forced_.fresh(all_), *graphs_.drafter,
                       graphs_.drafter->encode(inputs_, meter_), rules_, meter_);
    for (const std::size_t row : all_) answers_[row].greedy = std::move(rows[row].greedy);
  }

  /// Accepts each draft that one forward pass confirms, and returns the other rows. A draft's
  /// margins must be well above the most that stepping through the KV cache moves a logit, as
  /// measured in the sample's first steps and along the longest draft. A graph whose steps go wrong
  /// there confirms no draft.
  RowIndices confirm(std::span<const Output> drafts, const std::vector<Logits>& stepped) {
    constexpr float kSafety = 8, kLeastMargin = 1e-4F, kMostMargin = 0.1F;
    const Engine& engine = *graphs_.chosen;
    std::vector<Tokens> fed;
    for (const Output& draft : drafts) fed.push_back(tokens_to_confirm(draft));
    const auto length_of = [&](std::size_t row) { return fed[row].size(); };
    RowIndices unlike_gold = all_;
    std::erase_if(unlike_gold, [&](std::size_t row) { return fed[row] == gold_[row]; });
    // Rows of similar lengths share a call, so that they need little padding.
    std::ranges::stable_sort(unlike_gold, {}, length_of);
    std::vector<Logits> of_drafts = in_bulk_;
    for (auto row = unlike_gold.begin();
         Logits& logits : forced_.logits(engine, in_bulk(engine), unlike_gold, fed))
      of_drafts[*row++] = std::move(logits);

    const std::size_t longest = std::ranges::max(all_, {}, length_of);
    float drift = largest_gap(
        forced_.logits(engine, in_strides(length_of(longest)), RowIndices{longest}, fed)[0],
        of_drafts[longest]);
    for (auto row = sampled_.begin(); const Logits& own : stepped)
      drift = std::max(drift, largest_gap(own, in_bulk_[*row++]));
    const float least_margin = kLeastMargin + kSafety * drift;
    if (least_margin > kMostMargin) return all_;

    RowIndices open;
    for (const std::size_t row : all_) {
      if (surely_chooses(of_drafts[row], drafts[row], least_margin)) {
        answers_[row].greedy = drafts[row];
        meter_.advance(1);
      } else {
        open.push_back(row);
      }
    }
    return open;
  }

  /// Puts the best token at each position into a field of the sample's answers.
  void note_choices(const std::vector<Logits>& of_sample, Tokens Answer::* field) {
    for (auto row = sampled_.begin(); const Logits& own : of_sample) {
      for (std::size_t at = 0; at < own.size(); ++at)
        (answers_[*row].*field).push_back(best_token(own[at]));
      ++row;
    }
  }

  const GatedGraphs& graphs_;
  Meter& meter_;
  std::vector<Tokens> inputs_, gold_;
  ForcedBatch forced_;
  std::vector<OutputRules> rules_;
  RowIndices all_, sampled_;
  std::vector<Logits> in_bulk_;  ///< Of the gold text.
  std::vector<Answer> answers_;
};

}  // namespace

std::vector<Answer> answer_natively(const Engine& engine, const Chunk& chunk, int max_len,
                                    std::size_t vocab_size, Meter& meter) {
  std::vector<Answer> answers;
  for (GreedyRow& row : greedy_rows(engine, chunk, {}, max_len, meter)) {
    require_sound(row.gold_logits, engine.traits().name, vocab_size);
    Answer& answer = answers.emplace_back();
    answer.greedy = std::move(row.greedy);
    answer.gold_logits = std::move(row.gold_logits.values);
    answer.vocab_size = row.gold_logits.vocab_size;
  }
  meter.advance(chunk.size());
  return answers;
}

std::vector<Answer> answer_on_graphs(const GatedGraphs& graphs, const Chunk& chunk,
                                     std::span<const Output> drafts, int max_len,
                                     std::size_t vocab_size, Meter& meter) {
  std::size_t longest = 0;
  for (const Record* row : chunk) longest = std::max(longest, row->input.size());
  const std::size_t limit = graphs.chosen->batch_limit(longest + 1, length_cap(max_len, longest));
  std::vector<Answer> answers;
  for (std::size_t first = 0; first < chunk.size(); first += limit) {
    const std::size_t count = std::min(limit, chunk.size() - first);
    GraphBatch batch(graphs, std::span(chunk).subspan(first, count), first, max_len, vocab_size,
                     meter);
    std::ranges::move(
        std::move(batch).answer(drafts.empty() ? drafts : drafts.subspan(first, count)),
        std::back_inserter(answers));
  }
  return answers;
}

}  // namespace imf
