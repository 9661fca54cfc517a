#include "gate/greedy_rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/runs.hpp"
#include "search/logits.hpp"
#include "search/search.hpp"

namespace imf {
namespace {

constexpr std::size_t kTokensPerRun = 2048;

Sequences encode_in_runs(const Engine& engine, std::span<const Tokens> inputs, Meter& meter) {
  Sequences sequences;
  in_runs_of(kTokensPerRun, inputs, std::ranges::size, [&](std::size_t first, std::size_t count) {
    std::ranges::move(engine.encode(inputs.subspan(first, count), meter),
                      std::back_inserter(sequences));
  });
  return sequences;
}

std::vector<Logits> decode_in_runs(const Engine& engine, std::span<const Feed> feeds,
                                   Meter& meter) {
  std::vector<Logits> logits;
  const auto length_of = [](const Feed& feed) { return feed.tokens.size(); };
  in_runs_of(kTokensPerRun, feeds, length_of, [&](std::size_t first, std::size_t count) {
    std::ranges::move(corrected_pass(engine, feeds.subspan(first, count), meter),
                      std::back_inserter(logits));
  });
  return logits;
}

/// Finds the longest suffix of `output` in one of the texts, and returns the tokens that follow it
/// there. A longer match gives more draft tokens.
std::span<const int> guess_after(std::span<const int> output,
                                 std::initializer_list<std::span<const int>> texts) {
  constexpr std::ptrdiff_t kLeastMatch = 4, kLongestMatch = 32, kReach = 256;
  const std::span<const int> end = output.last(std::min(std::ssize(output), kLongestMatch));
  std::span<const int> guess;
  for (std::ptrdiff_t longest = kLeastMatch - 1; const std::span<const int> text : texts) {
    const std::ptrdiff_t last = std::min(std::ssize(text), std::ssize(output) + kReach);
    for (auto at = std::max<std::ptrdiff_t>(std::ssize(output) - kReach, 0); at < last; ++at) {
      const std::span<const int> before = text.first(at);
      const std::ptrdiff_t match =
          std::mismatch(end.rbegin(), end.rend(), before.rbegin(), before.rend()).first -
          end.rbegin();
      if (match <= longest) continue;
      longest = match;
      guess = text.subspan(at, std::min(2 * match, std::ssize(text) - at));
    }
  }
  return guess;
}

std::span<const int> first_of(std::span<const int> tokens, std::size_t most) {
  return tokens.first(std::min(tokens.size(), most));
}

/// Returns the rest of the draft if it has been right so far, and otherwise a guess.
std::span<const int> rest_of(std::span<const int> draft, std::span<const int> output) {
  return std::ranges::equal(output, first_of(draft, output.size()))
             ? draft.subspan(output.size())
             : guess_after(output, {draft, output});
}

}  // namespace

std::vector<GreedyRow> greedy_rows(const Engine& engine, const Chunk& chunk,
                                   std::span<const Output> drafts, int max_len, Meter& meter) {
  // A forward pass with fewer tokens than this is bound by reading the weights, so even doubtful
  // draft tokens are worth adding.
  constexpr std::size_t kIdleTokens = 12;
  const Sequences sequences = encode_in_runs(engine, inputs_of(chunk), meter);
  std::vector<GreedyRow> rows(chunk.size());
  std::vector<Tokens> gold;
  std::vector<Feed> feeds;
  std::vector<std::size_t> open;  // Which row each feed is for.
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    gold.push_back(output_of(chunk[i]->targets[0]).tokens);
    feeds.push_back({sequences[i].get(), tokens_to_confirm({gold[i]})});
    open.push_back(i);
  }
  for (bool is_gold = true; !open.empty(); is_gold = false) {
    std::vector<Logits> logits = decode_in_runs(engine, feeds, meter);
    std::vector<std::size_t> going;
    for (std::size_t at = 0; const std::size_t i : open) {
      const int cap = length_cap(max_len, chunk[i]->input.size());
      if (!follow(engine, logits[at], feeds[at].tokens, 0, cap, rows[i])) going.push_back(i);
      if (is_gold) rows[i].gold_logits = std::move(logits[at]);
      ++at;
    }
    open = std::move(going);
    feeds.clear();
    for (const std::size_t i : open) {
      const std::span<const int> output = rows[i].greedy.tokens;
      const std::span<const int> guess =
          drafts.empty()
              ? first_of(guess_after(output, {gold[i], output}), kIdleTokens / open.size())
              : rest_of(drafts[i].tokens, output);
      sequences[i]->rewind(output.size());
      Feed& feed = feeds.emplace_back(Feed{sequences[i].get(), {output.back()}});
      // A zip of another model may have written ids that this engine lacks.
      for (const int token : guess)
        feed.tokens.push_back(std::cmp_less(token, rows[i].gold_logits.vocab_size) ? token
                                                                                   : kPadToken);
    }
  }
  return rows;
}

bool follow(const Engine& engine, const Logits& logits, const Tokens& fed, std::size_t first,
            int cap, GreedyRow& row) {
  for (std::size_t step = first; step < logits.size(); ++step) {
    if (step > first && fed[step] != row.greedy.tokens.back()) break;
    checked_log_sum_exp(logits[step], engine);
    const int token = best_token(logits[step]);
    row.greedy_margins.push_back(margin_of(logits[step]));
    if (token == kEndToken) return true;
    row.greedy.tokens.push_back(token);
    row.greedy.capped = std::ssize(row.greedy.tokens) == cap;
    if (row.greedy.capped) return true;
  }
  return false;
}

std::vector<Tokens> inputs_of(std::span<const Record* const> rows) {
  std::vector<Tokens> inputs;
  inputs.reserve(rows.size());
  for (const Record* row : rows) inputs.push_back(tokenize(row->input));
  return inputs;
}

Tokens tokens_to_confirm(const Output& output) {
  Tokens chosen = output.tokens;
  if (!output.capped) chosen.push_back(kEndToken);
  return shift_right(chosen);
}

float margin_of(std::span<const float> logits) {
  std::array<float, 2> best{};
  std::ranges::partial_sort_copy(logits, best, std::greater());
  return best[0] - best[1];
}

}  // namespace imf
