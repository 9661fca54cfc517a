// The lines of a file or a pipe, as they arrive.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "imf/inputs.hpp"
#include "system/stream.hpp"
#include "system/transcoder.hpp"

namespace imf {

inline constexpr std::size_t kMaxRecordBytes = 64 << 20;

class LineReader {
 public:
  struct Line {
    /// What lies between this line and the one before: a line end, and any byte order mark that
    /// starts a file or a concatenated file.
    std::string lead;
    std::string text;
  };

  /// `path` is one of the paths in `file`, which must outlive the reader. `progress` can cancel a
  /// wait for a pipe.
  LineReader(const fs::path& path, const DataFile& file, Progress progress);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Returns the encoding's iconv name, which is settled once a line has been read.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  /// The number of the line that `next` last returned.
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] const std::string& lead() const { return lead_; }
  /// The offset at which that line ends, in the file's text as UTF-8.
  [[nodiscard]] std::size_t end_offset() const { return end_offset_; }

  /// `next` and `peek` throw for a line that is not text.
  std::optional<std::string> next();
  /// A line that `next` has yet to return; null past the end.
  const std::string* peek(std::size_t ahead = 0);
  /// The lines that have been read and not yet returned. Those not yet peeked at are unchecked.
  [[nodiscard]] const std::deque<Line>& waiting() const { return lines_; }
  /// Whether `next` would return without waiting.
  bool ready();

  /// From the start, all the text that is read is also appended to `copy`, unless that is null.
  void copy_to(std::string* copy) { copy_ = copy; }

 private:
  void read_more();
  void end_line();

  std::optional<InputStream> input_;  ///< Empty if the bytes are in `memory_`.
  std::string_view memory_;
  std::string name_, encoding_;
  Converter decoder_;
  Progress progress_;
  std::string* copy_ = nullptr;
  std::string bytes_;
  Line unfinished_;
  std::deque<Line> lines_;
  std::string lead_;
  std::size_t number_ = 0, checked_ = 0, end_offset_ = 0;
  bool started_ = false, ended_ = false;
};

}  // namespace imf
