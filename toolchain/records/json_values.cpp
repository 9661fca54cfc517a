#include "records/json_values.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace imf {

JsonValues::JsonValues(LineReader& lines, bool expects_pairs, bool is_jsonl)
    : lines_(lines), is_jsonl_(is_jsonl) {
  in_array_ = starts_with_outer_array(expects_pairs);
  if (in_array_) ++column_;
}

std::optional<JsonValue> JsonValues::next() {
  if (in_array_) pass_array_punctuation();
  if (peek_symbol() == 0) return std::nullopt;
  ++count_;
  JsonValue value{
      .text = {}, .line = lines_.number(), .offset = lines_.end_offset() - line_.size() + column_};
  value.text = take_value();
  parse_json(value.text, lines_.name(), value.line);
  return value;
}

bool JsonValues::ready() {
  while (trim(std::string_view(line_).substr(column_)).empty()) {
    if (!lines_.ready()) return false;
    if (!next_line()) break;
  }
  return true;
}

bool JsonValues::was_whole_document() {
  return !is_jsonl_ && !in_array_ && count_ == 1 && ready() && peek_symbol() == 0;
}

bool JsonValues::starts_with_outer_array(bool expects_pairs) {
  if (peek_symbol() != '[') return false;
  const std::string_view rest = trim(std::string_view(line_).substr(column_ + 1));
  if (rest.empty() || rest.find_first_of("{[]") == 0) return true;
  if (expects_pairs) return false;
  if (!rest.ends_with(']')) return true;
  std::size_t ahead = 0;
  while (lines_.peek(ahead) != nullptr && trim(*lines_.peek(ahead)).empty()) ++ahead;
  return lines_.peek(ahead) == nullptr && !is_jsonl_;
}

bool JsonValues::next_line() {
  std::optional<std::string> line = lines_.next();
  line_ = line.value_or("");
  column_ = 0;
  return line.has_value();
}

/// Skips white space, and returns the next character without taking it; 0 at the end.
char JsonValues::peek_symbol() {
  do {
    column_ = std::min(line_.find_first_not_of(" \t", column_), line_.size());
    // Text that was copied from a chat may still have a Markdown fence around it.
    if (line_.starts_with("```")) column_ = line_.size();
    if (column_ < line_.size()) return line_[column_];
  } while (next_line());
  return 0;
}

void JsonValues::pass_array_punctuation() {
  const std::string& name = lines_.name();
  if (count_ > 0 && peek_symbol() != ']' && peek_symbol() != 0) {
    if (peek_symbol() != ',') refuse(name, "line {}: a comma is missing; add it", lines_.number());
    ++column_;
  }
  if (peek_symbol() == 0)
    refuse(name, "line {}: the array never closes; is the file cut off?", lines_.number());
  if (peek_symbol() != ']') return;
  ++column_;
  in_array_ = false;
  if (peek_symbol() != 0)
    refuse(name, "line {}: text follows the end of the array; remove it", lines_.number());
}

/// Moves what this line holds of a value to `text`, and says whether the value has ended. Only the
/// end is found here; the parser judges the rest.
bool JsonValues::take_from_line(std::string& text, int& depth) {
  bool in_string = false;
  while (column_ < line_.size()) {
    const char c = line_[column_];
    if (in_array_ && !in_string && depth == 0 && !text.empty() && (c == ',' || c == ']'))
      return true;
    text += line_[column_++];
    if (in_string && c == '\\' && column_ < line_.size()) text += line_[column_++];
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (depth <= 0 && (c == '"' || c == '}' || c == ']')) return true;
  }
  return in_string || depth <= 0;
}

std::string JsonValues::take_value() {
  const std::size_t first_line = lines_.number();
  std::string text;
  for (int depth = 0; !take_from_line(text, depth); text += lines_.lead()) {
    if (text.size() > kMaxRecordBytes) {
      refuse(lines_.name(), "line {}: this record passes the limit of {} MiB; save it as JSONL",
             first_line, kMaxRecordBytes >> 20U);
    }
    // In JSONL, a new object at the margin means that this one was left open.
    const std::string* following = lines_.peek();
    if (following == nullptr || (following->starts_with('{') && is_jsonl_))
      refuse(lines_.name(), "line {}: this record never closes; fix it there", first_line);
    next_line();
  }
  return std::string(trim(text));
}

}  // namespace imf
