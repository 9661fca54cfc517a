// A plane model's decoding: a fixed number of forward passes, each fed the best classes of the pass
// before.
#pragma once

#include <span>
#include <string>

#include "search/decoding.hpp"
#include "search/marks.hpp"

namespace imf {

/// Everything that was observed while decoding one text.
struct PlaneTrace {
  std::string output;
  Logits logits;               ///< [passes][the text's bytes that the model read]
  std::size_t positions = 0;   ///< The positions in each forward pass.
  bool has_tied_vote = false;  ///< Runtimes break a tie differently.
};

class PlaneDecoding final : public Decoding {
 public:
  /// The engines that it is used with must give logits for these classes.
  PlaneDecoding(Classes classes, int passes);

  [[nodiscard]] Tokens input_of(const PieceRequest& piece,
                                const SearchOptions& options) const override;
  [[nodiscard]] std::unique_ptr<Search> start(const PieceRequest& piece,
                                              const SearchOptions& options, const Engine& engine,
                                              std::unique_ptr<Sequence> sequence,
                                              DraftTable& drafts) const override;

  /// For the gate, with no marks kept. `meter` counts nothing, but can cancel.
  [[nodiscard]] std::vector<PlaneTrace> trace(const Engine& engine,
                                              std::span<const std::string> texts,
                                              std::size_t window, Meter& meter) const;

 private:
  class PlaneSearch;

  Classes classes_;
  int passes_;
  MarkTable marks_;
};

}  // namespace imf
