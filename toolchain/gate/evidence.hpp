// What the gate's two phases, the zip's and the reference's, find out about one row.
#pragma once

#include <cstdint>
#include <vector>

#include "t5/tokens.hpp"

namespace imf {

/// A way to run a zip. Each way that applies is gated, and their trials come in this order.
enum class Way : std::uint8_t {
  as_declared,  ///< On ONNX Runtime, with the graphs that the metadata names.
  unused_kv,    ///< With a KV graph that runtimes are told to ignore. One edit would put it to use.
  native,       ///< On imf's own engine.
};

struct Output {
  Tokens tokens;  ///< Without the start and end tokens.
  bool capped = false;
};

inline Output output_of(std::string_view text) {
  Output output{.tokens = tokenize(text)};
  output.tokens.pop_back();
  return output;
}

/// What a zip alone gives for a row. A plane model has the bytes of each pass in place of gold
/// tokens.
struct Answer {
  Output greedy;
  std::vector<float> gold_logits;  ///< [gold tokens, vocab], with the gold text fed.
  std::size_t vocab_size = 0;
  float logit_correction = 1;  ///< The correction that the zip's graph shows, if any.
  // These hold the best tokens at the first gold positions, and are empty unless the row is
  // sampled.
  Tokens plain_choices;    ///< Of decoder.onnx.
  Tokens stepped_choices;  ///< Of the KV graph, fed its own KV cache.
};

/// The result of comparing a zip's answer with the reference.
struct Finding {
  Output greedy, reference;
  std::vector<float> margins;  ///< The reference's, at each gold token.
  std::vector<std::uint8_t> flips, plain_flips, stepped_flips;
  double kld_sum = 0;
  /// As `kld_sum`, but with the zip's logits times sqrt(d_model), since some exporters shrink them
  /// by that factor.
  double rescaled_kld_sum = 0;
  /// How many greedy steps had the same history on both sides.
  std::size_t shared_steps = 0;
  /// The reference's margin at the step where the outputs part; negative if they never do.
  float parting_margin = -1;
};

}  // namespace imf
