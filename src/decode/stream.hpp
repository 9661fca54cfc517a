// Texts cut into windows for the scheduler, and their answers joined again.
#pragma once

#include <deque>
#include <optional>

#include "decode/scheduler.hpp"

namespace imf {

struct TranslationStream::State {
  /// A window of a text.
  struct Piece {
    bool has_row = false;
    std::string separator;
  };
  struct Text {
    std::vector<Piece> pieces;
    std::size_t rows = 0, bytes = 0;
  };

  State(const Scheduler& scheduler, const TranslateOptions& options);

  Translation join(const Text& text);

  TranslateOptions options;
  std::shared_ptr<const Decoding> decoding;
  std::optional<RowQueue> queue;  ///< Empty after a failure.
  std::optional<Meter> meter;     ///< From the first wait on.
  std::deque<Text> texts;
  std::size_t bytes = 0, rows_added = 0;
};

}  // namespace imf
