// JSONL and JSON arrays, one value at a time, so that neither is held whole.
#pragma once

#include <optional>
#include <string>

#include "records/line_reader.hpp"

namespace imf {

/// Valid JSON, as the file spells it.
struct JsonValue {
  std::string text;
  std::size_t line = 0;
  std::size_t offset = 0;  ///< As `LineReader::end_offset` counts.
};

class JsonValues {
 public:
  /// ["a", "b"] on a line is a pair in JSONL. If it is the whole of a file that is not JSONL, it is
  /// two values, unless `expects_pairs` is set.
  JsonValues(LineReader& lines, bool expects_pairs, bool is_jsonl);

  std::optional<JsonValue> next();
  /// Whether `next` would return without waiting.
  bool ready();
  /// Whether the last value was the whole of a file that is not JSONL.
  bool was_whole_document();

 private:
  bool starts_with_outer_array(bool expects_pairs);
  bool next_line();
  char peek_symbol();
  void pass_array_punctuation();
  bool take_from_line(std::string& text, int& depth);
  std::string take_value();

  LineReader& lines_;
  bool is_jsonl_;
  std::string line_;
  std::size_t column_ = 0, count_ = 0;
  bool in_array_ = false;
};

}  // namespace imf
