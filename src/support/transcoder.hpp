// Text files as editors save them, turned into UTF-8 with "\n" line ends.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "os/file.hpp"

namespace imf {

/// Takes UTF-8 or UTF-16, with or without a byte order mark, and LF, CRLF or CR. Bytes that are
/// not valid text come out as invalid UTF-8, for `require_text` to report with their line.
class Transcoder {
 public:
  /// Converts the next piece of a stream. An empty piece ends it.
  std::string feed(std::string_view bytes);

 private:
  enum class Encoding : std::uint8_t { unknown, utf8, utf16le, utf16be };
  void detect_encoding();
  std::string take_utf16(bool at_end);

  Encoding encoding_ = Encoding::unknown;
  std::string pending_;
  bool after_carriage_return_ = false;
};

/// Throws unless `line` is UTF-8 without NUL bytes.
void require_text(std::string_view line, const std::string& name, std::size_t line_number);

/// A whole file's text. `name` is for errors.
std::string text_of_file(std::string_view bytes, const std::string& name);
std::string read_text_file(const fs::path& path, std::size_t limit);

}  // namespace imf
