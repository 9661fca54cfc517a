// The lines of a file or a pipe, as they arrive.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "imf/common.hpp"
#include "os/stream.hpp"
#include "records/notes.hpp"
#include "support/transcoder.hpp"

namespace imf {

inline constexpr std::size_t kMaxRecordBytes = 64 << 20;

/// A line has neither its end, nor the byte order mark that starts a file or a joined one.
class LineReader {
 public:
  /// "-" is standard input. `progress` can cancel a wait for a pipe.
  LineReader(const fs::path& path, const std::string& encoding, Notes& notes,
             Progress progress = {});

  [[nodiscard]] const std::string& name() const { return input_.name(); }
  [[nodiscard]] const std::string& encoding() const { return transcoder_.encoding(); }
  /// The number of the line that `next` last returned.
  [[nodiscard]] std::size_t number() const { return number_; }
  /// What lay between that line and the one before.
  [[nodiscard]] const std::string& lead() const { return lead_; }
  /// Where that line ends, in the file's text as UTF-8.
  [[nodiscard]] std::size_t end_offset() const { return end_offset_; }

  /// Throws for a line that is not text.
  std::optional<std::string> next();
  /// A line that `next` has yet to return, unchecked; null past the end.
  const std::string* peek(std::size_t ahead = 0);
  /// Whether `next` would return without waiting.
  bool ready();

  /// From the start, all the text that is read is also appended to `copy`, unless that is null.
  void copy_to(std::string* copy) { copy_ = copy; }

 private:
  struct Line {
    std::string lead, text;
  };

  void check_start(std::string_view bytes);
  void read_more();
  void split(std::string_view text);
  void end_line();

  Transcoder transcoder_;
  InputStream input_;
  Notes& notes_;
  Progress progress_;
  bool is_encoding_given_;
  std::string* copy_ = nullptr;
  Line unfinished_;
  std::deque<Line> lines_;
  std::string lead_;
  std::size_t number_ = 0, end_offset_ = 0;
  bool started_ = false, ended_ = false;
};

}  // namespace imf
