#include "gate/drafted_search.hpp"

#include <array>
#include <numeric>

#include "search/logits.hpp"

namespace imf {
namespace {

/// Extends each open row's `fed` with the drafter's tokens, up to the end token or the cap.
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

}  // namespace

std::vector<GreedyRow> drafted_search(const Engine& engine, const Sequences& own,
                                      const Engine& drafter, const Sequences& of_drafter,
                                      std::span<const OutputRules> rules, Meter& meter) {
  std::vector<GreedyRow> rows(own.size());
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
      const Tokens& output = rows[row].greedy.tokens;
      if (follow(engine, logits, fed[row], output.size(), rules[row].cap, rows[row])) {
        meter.advance(1);
        continue;
      }
      fed[row] = output;
      fed[row].insert(fed[row].begin(), kPadToken);
      going.push_back(row);
    }
    open = going;
  }
  return rows;
}

}  // namespace imf
