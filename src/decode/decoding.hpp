// How each kind of model turns a text into an answer.
#pragma once

#include <memory>

#include "decode/admission.hpp"
#include "decode/windows.hpp"

namespace imf {

/// Safe on any number of threads.
class Decoding {
 public:
  virtual ~Decoding() = default;

  [[nodiscard]] virtual std::vector<Window> windows(std::string_view text,
                                                    const TranslateOptions& options) const = 0;
  /// What the engine encodes for a running row.
  [[nodiscard]] virtual Tokens input_of(const Row& row) const = 0;
  /// `sequence` is of that input. The row must outlive the search.
  [[nodiscard]] virtual std::unique_ptr<Search> start(const Row& row, const Engine& engine,
                                                      std::unique_ptr<Sequence> sequence,
                                                      DraftTable& drafts) const = 0;
};

/// A token at a time, greedily or with beams.
std::shared_ptr<const Decoding> token_decoding();

}  // namespace imf
