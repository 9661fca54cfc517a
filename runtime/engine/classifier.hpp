// A plane model as an `Engine`.
#pragma once

#include "engine/engine.hpp"

namespace imf {

/// An id and a plane id for each byte of a text.
struct PlaneRow {
  std::span<const int> ids, planes;
  std::span<const std::uint8_t> is_unread{};  ///< As in `Feed::is_unread`.
};

/// A sequence only holds its text. A feed has a plane id for each of the text's bytes, and gets
/// that many rows of class logits. Each forward pass starts afresh, so a sequence's length stays 0.
class Classifier : public Engine {
 public:
  [[nodiscard]] std::size_t batch_limit(std::size_t source_length,
                                        std::size_t output_length) const final;
  [[nodiscard]] Sequences encode(std::span<const Tokens> rows, Meter& meter) const final;
  [[nodiscard]] std::vector<Logits> decode(std::span<const Feed> feeds, Meter& meter) const final;

 private:
  /// There is at least one row, and none is empty.
  [[nodiscard]] virtual std::vector<Logits> classify(std::span<const PlaneRow> rows,
                                                     Meter& meter) const = 0;
};

}  // namespace imf
