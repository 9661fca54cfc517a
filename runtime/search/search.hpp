// Greedy and beam search, one decoder step at a time.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/engine.hpp"
#include "imf/model.hpp"
#include "search/drafter.hpp"
#include "search/loops.hpp"
#include "text/answer.hpp"
#include "text/profile.hpp"

namespace imf {

/// The format's other runtimes stop at this many tokens.
inline constexpr int kRawMaxLen = 256;

/// The cap on output tokens for an input of this many bytes. Throws UsageError for a bad `max_len`.
int length_cap(int max_len, std::size_t input_bytes);

/// The search for one input's outputs.
class Search {
 public:
  virtual ~Search() = default;

  /// Appends this search's feeds for the next decoder step. `load` is as for `Drafter::draft`.
  virtual void add_feeds(std::vector<Feed>& feeds, double load) = 0;
  /// Takes those feeds and their logits. Throws InputError if the logits are not finite.
  virtual void advance(std::span<const Feed> feeds, std::span<const Logits> logits) = 0;
  /// How many feeds `add_feeds` appends. It is 0 once the search has ended.
  [[nodiscard]] virtual std::size_t width() const = 0;
  /// Returns the hypotheses, best first, once the search has ended.
  virtual std::vector<Decoded> take_results() = 0;
  /// The first tokens of the best output, as far as they can no longer change.
  [[nodiscard]] virtual std::span<const int> settled() const { return {}; }
  /// At least one margin for each settled token, if margins were asked for.
  [[nodiscard]] virtual std::span<const float> margins() const { return {}; }
};

/// Throws InputError if the logits are not finite.
double checked_log_sum_exp(std::span<const float> logits, const Engine& engine);

/// One more token for one of a search's beams.
struct BeamCandidate {
  double log_prob;
  std::size_t parent;
  int token;
};

/// Leaves at most `count`, best first.
void keep_best(std::vector<BeamCandidate>& candidates, std::size_t count);

/// What an output may be.
struct OutputRules {
  int cap = 0;
  bool valid_utf8 = false;
  bool loop_guard = false;           ///< Greedy search only.
  bool keeps_margins = false;        ///< Greedy search only.
  std::optional<LoopWatch> loops{};  ///< If set, a loop is cut back to its first repetition.
};

/// The sequence has not been fed. Draft tokens change nothing but the number of decoder steps.
std::unique_ptr<Search> start_greedy(const Engine& engine, std::unique_ptr<Sequence> sequence,
                                     const OutputRules& rules, std::optional<Drafter> drafter);
/// As transformers' `generate` with its defaults: length_penalty 1, and no early stopping.
std::unique_ptr<Search> start_beam(const Engine& engine, std::unique_ptr<Sequence> sequence,
                                   const OutputRules& rules, int width);

/// Runs one decoder step, and returns the logits at the checkpoint's scale.
std::vector<Logits> corrected_pass(const Engine& engine, std::span<const Feed> feeds, Meter& meter);

/// Decodes an already encoded batch to its end. `meter` counts finished rows.
std::vector<Hypothesis> greedy_search(const Engine& engine, Sequences sequences,
                                      std::span<const OutputRules> rules, Meter& meter);

}  // namespace imf
