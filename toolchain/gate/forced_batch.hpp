// Teacher forcing on the rows of one encoded batch.
#pragma once

#include <vector>

#include "engine/engine.hpp"

namespace imf {

/// Throws unless the zip's logits are for as many ids as the reference's.
void require_vocabulary(const std::string& zip, std::size_t own, std::size_t of_reference);
/// As `require_vocabulary`, and also throws unless the logits are finite. `vocab_size` is 0 if the
/// reference's is not known yet.
void require_sound(const Logits& logits, const std::string& zip, std::size_t vocab_size);

/// How a text is fed.
struct Feeding {
  std::size_t limit;                ///< Only its first tokens.
  std::vector<std::size_t> pieces;  ///< The number of tokens in each call, as a cycle.
};

Feeding in_bulk(const Engine& engine);
inline Feeding in_steps() { return {40, {1, 1, 1, 2}}; }
/// Feeds a text of this length so that its last token, and every 16th before that, is a single
/// decoder step.
Feeding in_strides(std::size_t length);

class ForcedBatch {
 public:
  ForcedBatch(Sequences encoded, std::size_t vocab_size, Meter& meter)
      : encoded_(std::move(encoded)), vocab_size_(vocab_size), meter_(meter) {}

  /// Returns these rows' sequences, with nothing fed.
  [[nodiscard]] Sequences fresh(std::span<const std::size_t> rows) const;
  /// Returns the logits for each of `rows`. `fed` has the tokens of all the batch's rows.
  std::vector<Logits> logits(const Engine& engine, const Feeding& feeding,
                             std::span<const std::size_t> rows, std::span<const Tokens> fed);

 private:
  std::vector<Logits> feed(const Engine& engine, const Feeding& feeding,
                           const std::vector<Tokens>& texts, Sequences sequences);

  Sequences encoded_;
  std::size_t vocab_size_;
  Meter& meter_;
};

}  // namespace imf
