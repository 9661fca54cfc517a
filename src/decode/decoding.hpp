// How each kind of model turns a piece into an answer.
#pragma once

#include <memory>

#include "decode/admission.hpp"
#include "format/added_tokens.hpp"

namespace imf {

/// Safe on any number of threads.
class Decoding {
 public:
  virtual ~Decoding() = default;

  /// What the engine encodes for a running row.
  [[nodiscard]] virtual Tokens input_of(const Row& row) const = 0;
  /// `sequence` is of that input. The row must outlive the search.
  [[nodiscard]] virtual std::unique_ptr<Search> start(const Row& row, const Engine& engine,
                                                      std::unique_ptr<Sequence> sequence,
                                                      DraftTable& drafts) const = 0;
};

/// A token at a time, greedily or with beams. Only a prefix may hold the added tokens.
std::shared_ptr<const Decoding> token_decoding(const std::vector<AddedToken>& added_tokens = {});

}  // namespace imf
