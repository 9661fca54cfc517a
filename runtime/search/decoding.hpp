// How each kind of model turns a piece into an answer.
#pragma once

#include <memory>
#include <vector>

#include "search/search.hpp"
#include "t5/added_tokens.hpp"
#include "text/piece_decoder.hpp"

namespace imf {

struct SearchOptions {
  int max_len = 256;
  int beam = 1;
  int batch_size = 0;  ///< 0: by the memory budget.
  bool draft = true;
  bool keep_letters = false, valid_utf8 = false, loop_guard = false, keep_marks = false;
  bool stops_loops = false;
  bool is_watched = false;  ///< The caller is told of tokens before a row is done.
  bool keeps_margins = false;
};

/// Safe on any number of threads.
class Decoding {
 public:
  virtual ~Decoding() = default;

  /// What the engine encodes for a piece.
  [[nodiscard]] virtual Tokens input_of(const PieceRequest& piece,
                                        const SearchOptions& options) const = 0;
  /// `sequence` is the encoded `input_of(piece)`. The piece must outlive the search.
  [[nodiscard]] virtual std::unique_ptr<Search> start(const PieceRequest& piece,
                                                      const SearchOptions& options,
                                                      const Engine& engine,
                                                      std::unique_ptr<Sequence> sequence,
                                                      DraftTable& drafts) const = 0;
};

/// Decodes a token at a time, greedily or with beams. Only a prefix may hold the added tokens.
std::shared_ptr<const Decoding> token_decoding(const std::vector<AddedToken>& added_tokens = {});

}  // namespace imf
