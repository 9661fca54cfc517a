// What search and the gate ask of a model, whatever computes it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/meter.hpp"
#include "t5/tokens.hpp"

namespace imf {

/// One encoded input, and the tokens that the decoder has been fed for it. A sequence belongs to
/// one thread at a time, and must not outlive its engine. Destroying it frees its part of the KV
/// cache.
class Sequence {
 public:
  virtual ~Sequence() = default;

  /// How many tokens it has been fed.
  [[nodiscard]] virtual std::size_t length() const = 0;
  /// Returns an independent copy that shares the encoded input, for beam search.
  [[nodiscard]] virtual std::unique_ptr<Sequence> fork() const = 0;
  /// Keeps only the first `length` tokens, for speculative decoding. It must have that many.
  virtual void rewind(std::size_t length) = 0;
};

using Sequences = std::vector<std::unique_ptr<Sequence>>;

/// At least one more token for a sequence. At position 0, kPadToken means the model's start token.
struct Feed {
  Sequence* sequence = nullptr;
  Tokens tokens;
  /// Marks the tokens whose logits will not be read, and so may be zeros. If empty, all are read.
  std::span<const std::uint8_t> is_unread{};
};

/// The logits that follow each token of a feed.
struct Logits {
  std::vector<float> values;  ///< [tokens, vocab_size]
  std::size_t vocab_size = 1;

  [[nodiscard]] std::size_t size() const { return values.size() / vocab_size; }
  std::span<const float> operator[](std::size_t token) const {
    return std::span(values).subspan(token * vocab_size, vocab_size);
  }
};

struct EngineTraits {
  std::string name;  ///< For errors.
  /// Without a KV cache, each decoder step computes a sequence from its first token again.
  bool has_cache = true;
  /// Whether rows can share a forward pass without changing each other's results.
  bool can_batch = true;
  /// The factor that turns this engine's logits into the checkpoint's. Empty if it is unknown.
  std::optional<float> logit_correction = 1;
  std::string instruction_set{};  ///< Empty if imf does not choose the kernels.
  /// What one more token adds to a decoder step, as a fraction of a step with one token. Only a
  /// ragged engine has this value. Such an engine takes any mix of sequences with no padding, gives
  /// each token the same bits in any mix, and changes no sequence if a step throws.
  std::optional<double> token_cost{};
  /// Whether the decoder is too large for the CPU's caches, so that costlier drafting pays off.
  bool waits_for_memory = false;
  std::size_t weight_bytes = 0, cache_bytes_per_token = 0;
};

/// An engine is thread-safe. `meter` counts nothing here, but can cancel.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual const EngineTraits& traits() const = 0;
  /// How many sequences fit the memory budget at these lengths. At least 1.
  [[nodiscard]] virtual std::size_t batch_limit(std::size_t source_length,
                                                std::size_t output_length) const = 0;

  /// A sequence for each row, with nothing fed. Each row ends with the end token.
  [[nodiscard]] virtual Sequences encode(std::span<const Tokens> rows, Meter& meter) const = 0;
  /// Runs one decoder step. The sequences may come from any calls of `encode`, have any lengths and
  /// take any numbers of tokens, but each may appear only once.
  [[nodiscard]] virtual std::vector<Logits> decode(std::span<const Feed> feeds,
                                                   Meter& meter) const = 0;
};

/// For `batch_limit`: how many sequences of this many floats each fit the budget.
std::size_t sequences_in_budget(std::size_t floats_each);
[[noreturn]] void fail_for_memory(const std::string& engine_name);

}  // namespace imf
