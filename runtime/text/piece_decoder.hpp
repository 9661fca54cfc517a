// What the text handling asks of a model, whatever searches and computes for it.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "text/answer.hpp"

namespace imf {

struct PieceRequest {
  std::string prefix{};
  std::string input;  ///< Never empty.
  /// If not empty, this is the input with its given diacritics, and the output may only add marks
  /// to it.
  std::string guide{};
};

class PieceDecoder {
 public:
  using Ticket = std::size_t;
  /// Is called with the start of the best output, as far as it can no longer change.
  using Watcher = std::function<void(const Decoded& begun)>;

  virtual ~PieceDecoder() = default;

  virtual Ticket submit(PieceRequest request) = 0;
  [[nodiscard]] virtual bool is_done(Ticket ticket) const = 0;
  /// Waits for the outputs, best first. A ticket is taken once, and `watcher` may be empty.
  virtual std::vector<Decoded> take(Ticket ticket, const Watcher& watcher) = 0;
  /// Appends the tokens that spell these bytes.
  virtual void spell(std::string_view bytes, std::vector<int>& tokens) const = 0;
  /// How many callers share the model now, this one included.
  [[nodiscard]] virtual std::size_t callers() const = 0;

  /// Callers divide the memory that a lone caller would take, down to a share that still keeps the
  /// batches full.
  [[nodiscard]] std::size_t share_of(std::size_t whole) const {
    constexpr std::size_t kMostShares = 16;
    return whole / std::min(callers(), kMostShares);
  }
};

}  // namespace imf
