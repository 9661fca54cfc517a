// Text files as editors save them, turned into UTF-8 and back.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "os/file.hpp"

namespace imf {

/// U+FEFF, in UTF-8.
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// One stream through iconv.
class Converter {
 public:
  /// Throws UsageError for an encoding that iconv does not know.
  Converter(const std::string& from, const std::string& to);

  /// Moves what it can of `bytes` to `out`, and leaves an unfinished character. Returns false at
  /// one that is not valid, or that the other encoding lacks.
  bool convert(std::string& bytes, std::string& out, bool at_end);

 private:
  bool convert_run(std::string& bytes, std::string& out, bool at_end);

  std::unique_ptr<void, int (*)(void*)> descriptor_;
  /// In the Hebrew and Vietnamese code pages, iconv would fuse letters with their marks.
  bool goes_by_byte_ = false;
};

/// Bytes that are not valid text come out as invalid UTF-8, to be reported with their line. A byte
/// order mark and the line ends stay in the text.
class Transcoder {
 public:
  /// A byte order mark wins over `encoding`. With neither, it takes UTF-8 or UTF-16.
  explicit Transcoder(const std::string& encoding = {});

  /// Converts the next piece of a stream. An empty piece ends it.
  std::string feed(std::string_view bytes);
  /// As iconv names it. It is settled once there has been text.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }

 private:
  void settle_encoding();

  std::string encoding_;
  std::unique_ptr<Converter> converter_;  // None for UTF-8.
  std::string pending_;
  bool is_settled_ = false, has_failed_ = false;
};

/// Throws unless `line` is UTF-8 without NUL bytes. `fix` says how to settle the file's encoding.
void require_text(std::string_view line, const std::string& name, std::size_t line_number,
                  std::string_view encoding, std::string_view fix);

/// A whole file's text, with "\n" line ends and no mark. `name` is for errors.
std::string text_of_file(std::string_view bytes, const std::string& name);
std::string read_text_file(const fs::path& path, std::size_t limit);

}  // namespace imf
