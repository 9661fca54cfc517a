// Text files as editors save them, turned into UTF-8 and back.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace imf {

/// U+FEFF, in UTF-8.
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// One stream through iconv.
class Converter {
 public:
  /// Throws UsageError for an encoding that iconv does not know.
  Converter(const std::string& from, const std::string& to);

  /// Converts what it can of `bytes` into `out`, and leaves any unfinished character in `bytes`.
  /// Returns false at a character that is invalid, or that the target encoding lacks.
  bool convert(std::string& bytes, std::string& out, bool at_end);
  /// As `convert`, but such a character ends the text with a line that is not UTF-8, so that
  /// `require_text` reports it in its place.
  std::string decode(std::string& bytes, bool at_end);

 private:
  bool convert_run(std::string& bytes, std::string& out, bool at_end);

  std::unique_ptr<void, int (*)(void*)> descriptor_;
  /// In the Hebrew and Vietnamese code pages, iconv would fuse letters with their marks.
  bool goes_by_byte_ = false;
};

/// The encoding that a byte order mark at `start` names, or else `given`, or else UTF-8.
/// Throws for the file `name` if that leaves its byte order open.
std::string encoding_of(std::string_view start, const std::string& given, const std::string& name);

/// Throws unless `line` is UTF-8 without NUL bytes. `fix` says how to settle the file's encoding.
void require_text(std::string_view line, const std::string& name, std::size_t line_number,
                  std::string_view encoding, std::string_view fix);

/// A whole file's text, with "\n" line ends and no byte order mark. `name` is for errors.
std::string text_of_file(std::string_view bytes, const std::string& name);
std::string read_text_file(const fs::path& path, std::size_t limit);

}  // namespace imf
