#include "calibrate/forcing.hpp"

#include <algorithm>
#include <cmath>

#include "base/runs.hpp"
#include "search/logits.hpp"
#include "search/plane_decoding.hpp"

namespace imf {
namespace {

/// This many tokens in a forward pass keep the kernels busy, and more only take memory.
constexpr std::size_t kPassTokens = 1024;
/// Rows with this much input are decoded together, so that each step repays reading the weights.
constexpr std::size_t kBatchBytes = 16384;

std::vector<ForcedRow> decode_tokens(const Engine& engine, std::span<const std::string> texts,
                                     Meter& meter) {
  std::vector<ForcedRow> rows;
  std::vector<OutputRules> rules;
  for (const std::string& text : texts) {
    rows.push_back({tokenize(text), {kPadToken}});
    // The start of an output is as useful as all of it, and a loop would outweigh the other rows.
    rules.push_back({.cap = 16 + 3 * static_cast<int>(text.size()), .loops = LoopWatch(text)});
  }
  for (auto row = rows.begin(); const Hypothesis& output : greedy_search(
                                    engine, encode_rows(engine, rows, meter), rules, meter))
    std::ranges::copy(output.tokens, std::back_inserter(row++->fed));
  return rows;
}

std::vector<ForcedRow> decode_planes(const Engine& engine, const PlaneSettings& plane,
                                     std::span<const std::string> texts, Meter& meter) {
  // Only the last pass's input is needed, which the pass before it gives, so the last does not run.
  const int passes = plane.passes - 1;
  std::vector<PlaneTrace> traces;
  if (passes > 0)
    traces = PlaneDecoding(plane.classes, passes).trace(engine, texts, SIZE_MAX, meter);
  std::vector<ForcedRow> rows;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    ForcedRow row{tokenize(texts[i]),
                  Tokens(texts[i].size(), static_cast<int>(plane.classes.size()))};
    rows.push_back(row);
    if (passes == 0) continue;
    const std::size_t length = traces[i].positions;
    for (std::size_t at = 0; at < length; ++at)
      row.fed[at] = best_token(traces[i].logits[(passes - 1) * length + at]);
    rows.push_back(row);
  }
  meter.advance(texts.size());
  return rows;
}

}  // namespace

std::vector<ForcedRow> decode_freely(const Engine& engine, const PlaneSettings& plane,
                                     std::span<const std::string> texts, const Progress& progress) {
  Meter meter(progress, "decoding the sample", texts.size());
  std::vector<ForcedRow> rows;
  // A short row counts for more, which bounds the number of sequences too.
  const auto length_of = [](const std::string& text) { return text.size() + 64; };
  in_runs_of(plane.passes > 0 ? kPassTokens : kBatchBytes, texts, length_of,
             [&](std::size_t first, std::size_t count) {
               const auto own = texts.subspan(first, count);
               std::ranges::move(plane.passes > 0 ? decode_planes(engine, plane, own, meter)
                                                  : decode_tokens(engine, own, meter),
                                 std::back_inserter(rows));
             });
  return rows;
}

Sequences encode_rows(const Engine& engine, std::span<const ForcedRow> rows, Meter& meter) {
  Sequences sequences;
  in_runs_of(
      kPassTokens, rows, [](const ForcedRow& row) { return row.input.size(); },
      [&](std::size_t first, std::size_t count) {
        std::vector<Tokens> inputs;
        for (const ForcedRow& row : rows.subspan(first, count)) inputs.push_back(row.input);
        std::ranges::move(engine.encode(inputs, meter), std::back_inserter(sequences));
      });
  return sequences;
}

std::vector<Logits> forced_logits(const Engine& engine, std::span<const ForcedRow> rows,
                                  const Sequences& encoded, Meter& meter) {
  std::vector<Logits> logits;
  in_runs_of(
      kPassTokens, rows, [](const ForcedRow& row) { return row.fed.size(); },
      [&](std::size_t first, std::size_t count) {
        Sequences forks;
        std::vector<Feed> feeds;
        for (std::size_t i = first; i < first + count; ++i)
          feeds.push_back({forks.emplace_back(encoded[i]->fork()).get(), rows[i].fed});
        std::ranges::move(engine.decode(feeds, meter), std::back_inserter(logits));
      });
  return logits;
}

double divergence_at(std::span<const float> expected, std::span<const float> actual) {
  // Classes this far below the best on both sides add nothing that a double could hold.
  constexpr double kNegligible = -30;
  const double best = std::ranges::max(expected), other_best = std::ranges::max(actual);
  double total = 0, other_total = 0, gaps = 0;
  for (std::size_t id = 0; id < expected.size(); ++id) {
    const double own = expected[id] - best;
    const double other = actual[id] - other_best;
    if (std::max(own, other) < kNegligible) continue;
    const double weight = std::exp(own);
    total += weight;
    other_total += std::exp(other);
    gaps += weight * (own - other);
  }
  return std::max(0.0, gaps / total + std::log(other_total / total));
}

}  // namespace imf
