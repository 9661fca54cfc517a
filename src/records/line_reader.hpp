// The lines of a file or a pipe, as they arrive.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "imf/common.hpp"
#include "os/stream.hpp"
#include "support/transcoder.hpp"

namespace imf {

inline constexpr std::size_t kMaxRecordBytes = 64 << 20;

class LineReader {
 public:
  /// "-" is standard input. `progress` can cancel a wait for a pipe.
  explicit LineReader(const fs::path& path, Progress progress = {});

  [[nodiscard]] const std::string& name() const { return input_.name(); }
  /// The number of the line that `next` last returned.
  [[nodiscard]] std::size_t number() const { return number_; }

  /// Without its line end. Throws for a line that is not text.
  std::optional<std::string> next();
  /// A line that `next` has yet to return, unchecked; null past the end.
  const std::string* peek(std::size_t ahead = 0);
  /// Whether `next` would return without waiting.
  bool ready();

 private:
  void read_more();

  InputStream input_;
  Progress progress_;
  Transcoder transcoder_;
  std::string unfinished_;
  std::deque<std::string> lines_;
  std::size_t number_ = 0;
  bool ended_ = false;
};

}  // namespace imf
