#include "gate/drafted_search.hpp"

#include <array>
#include <numeric>

#include "search/logits.hpp"

namespace imf {
namespace {

/// Makes each open row's `fed` go on as the drafter would have it, up to its end or its cap.
void extend_drafts(const Engine& drafter, const Sequences& sequences, std::vector<std::size_t> open,
                   std::span<const OutputRules> rules, std::vector<Tokens>& fed, Meter& meter) {
  for (const std::size_t row : open)
    sequences[row]->rewind(std::min(sequences[row]->length(), fed[row].size() - 1));
  while (!open.empty()) {
    std::vector<Feed> feeds;
    feeds.reserve(open.size());
    for (const std::size_t row : open)
      feeds.push_back(
          {sequences[row].get(), {fed[row].begin() + sequences[row]->length(), fed[row].end()}});
    std::vector<std::size_t> going;
    for (auto row = open.begin(); const Logits& logits : drafter.decode(feeds, meter)) {
      const int token = best_token(logits[logits.size() - 1]);
      if (token != kEndToken && std::ssize(fed[*row]) < rules[*row].cap)
        fed[going.emplace_back(*row)].push_back(token);
      ++row;
    }
    open = going;
  }
}

/// Takes the engine's choices for as long as they are those that it was fed, and one more. Returns
/// whether the output has ended.
bool take_choices(const Engine& engine, const Logits& logits, const Tokens& fed, int cap,
                  Output& output) {
  for (std::size_t step = output.tokens.size();; ++step) {
    checked_log_sum_exp(logits[step], engine);
    const int token = best_token(logits[step]);
    if (token == kEndToken) return true;
    output.tokens.push_back(token);
    output.capped = std::ssize(output.tokens) == cap;
    if (output.capped || step + 1 == fed.size() || fed[step + 1] != token) return output.capped;
  }
}

}  // namespace

std::vector<Output> drafted_search(const Engine& engine, const Sequences& own,
                                   const Engine& drafter, const Sequences& of_drafter,
                                   std::span<const OutputRules> rules, Meter& meter) {
  std::vector<Output> outputs(own.size());
  std::vector<Tokens> fed(own.size(), {kPadToken});
  std::vector<std::size_t> open(own.size());
  std::iota(open.begin(), open.end(), 0);
  while (!open.empty()) {
    extend_drafts(drafter, of_drafter, open, rules, fed, meter);
    std::vector<std::size_t> going;
    for (const std::size_t row : open) {
      own[row]->rewind(0);
      const Logits logits =
          std::move(engine.decode(std::array{Feed{own[row].get(), fed[row]}}, meter)[0]);
      if (take_choices(engine, logits, fed[row], rules[row].cap, outputs[row])) {
        meter.advance(1);
        continue;
      }
      fed[row] = outputs[row].tokens;
      fed[row].insert(fed[row].begin(), kPadToken);
      going.push_back(row);
    }
    open = going;
  }
  return outputs;
}

}  // namespace imf
