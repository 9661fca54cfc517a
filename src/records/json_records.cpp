// JSONL and JSON arrays, one value at a time, so that neither is held whole.
#include <algorithm>

#include "records/records.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

class JsonRecords : public RecordReader {
 public:
  JsonRecords(LineReader lines, Fields fields)
      : RecordReader(std::move(lines)), fields_(std::move(fields)) {
    in_array_ = starts_with_outer_array();
    if (in_array_) {
      peek_symbol();
      ++column_;
    }
  }

  std::optional<Record> next() override {
    if (in_array_) pass_array_punctuation();
    if (peek_symbol() == 0) return std::nullopt;
    const std::size_t line = lines_.number();
    const Json value = parse_json(take_value(), name(), line);
    const std::string& input = text_of(value, fields_.input, line);
    if (!fields_.with_targets) return Record{.line = line, .input = input, .target = {}};
    const std::string& target = text_of(value, fields_.target, line);
    fields_.require_apart(&input == &target, name());
    return Record{.line = line, .input = input, .target = target};
  }

  bool ready() override {
    while (trim(std::string_view(line_).substr(column_)).empty()) {
      if (!lines_.ready()) return false;
      if (!next_line()) break;
    }
    return true;
  }

 private:
  // ["a", "b"] on a line is a pair in JSONL, but it is two inputs when it is the whole file.
  bool starts_with_outer_array() {
    if (peek_symbol() != '[') return false;
    const std::string_view rest = trim(std::string_view(line_).substr(column_ + 1));
    if (!rest.starts_with('"')) return true;
    if (fields_.with_targets || fields_.input.is_chosen) return false;
    if (!rest.ends_with(']')) return true;
    std::size_t ahead = 0;
    while (lines_.peek(ahead) != nullptr && trim(*lines_.peek(ahead)).empty()) ++ahead;
    return lines_.peek(ahead) == nullptr && !name().ends_with(".jsonl");
  }

  bool next_line() {
    std::optional<std::string> line = lines_.next();
    line_ = line.value_or("");
    column_ = 0;
    return line.has_value();
  }

  /// Skips white space, and returns the next character without taking it; 0 at the end.
  char peek_symbol() {
    do {
      column_ = std::min(line_.find_first_not_of(" \t", column_), line_.size());
      if (column_ < line_.size()) return line_[column_];
    } while (next_line());
    return 0;
  }

  void pass_array_punctuation() {
    if (!std::exchange(is_first_, false) && peek_symbol() != ']' && peek_symbol() != 0) {
      if (peek_symbol() != ',')
        refuse(name(), "line {}: a comma is missing; add it", lines_.number());
      ++column_;
    }
    if (peek_symbol() == 0) {
      refuse(name(), "line {}: the array never closes; is the file cut off?", lines_.number());
    }
    if (peek_symbol() != ']') return;
    ++column_;
    in_array_ = false;
    if (peek_symbol() != 0) {
      refuse(name(), "line {}: text follows the end of the array; remove it", lines_.number());
    }
  }

  /// Moves what this line holds of a value to `text`, and says whether the value has ended. Only
  /// the end is found here; the parser judges the rest.
  bool take_from_line(std::string& text, int& depth) {
    bool in_string = false;
    while (column_ < line_.size()) {
      const char c = line_[column_++];
      text += c;
      if (in_string && c == '\\' && column_ < line_.size()) text += line_[column_++];
      if (c == '"') in_string = !in_string;
      if (in_string) continue;
      if (c == '{' || c == '[') ++depth;
      if (c == '}' || c == ']') --depth;
      if (depth <= 0 && (c == '"' || c == '}' || c == ']')) return true;
    }
    return in_string || depth <= 0;
  }

  std::string take_value() {
    const std::size_t first_line = lines_.number();
    std::string text;
    int depth = 0;
    do {
      if (take_from_line(text, depth)) return text;
      // In JSONL, a new object at the margin means that this one was left open.
      const std::string* following = lines_.peek();
      if (following == nullptr || following->starts_with('{') || text.size() > kMaxRecordBytes)
        break;
      text += '\n';
    } while (next_line());
    refuse(name(), "line {}: this record never closes; fix it there", first_line);
  }

  [[nodiscard]] const std::string& text_of(const Json& record, const Field& field,
                                           std::size_t line) const {
    const Json* value = nullptr;
    if (record.is_object()) {
      std::vector<std::string> keys;
      for (const auto& item : record.items()) keys.push_back(item.key());
      if (const std::optional<std::size_t> found = field.find(keys)) value = &record[keys[*found]];
    } else if (record.is_array() && (field.is_numbered() || record.size() == 2)) {
      if (field.position < record.size()) value = &record[field.position];
    } else if (!record.is_array() && !fields_.with_targets) {
      value = &record;
    } else {
      refuse(name(), "line {}: a pair must be an object or a two-item array; fix it there", line);
    }
    if (value == nullptr) refuse(name(), "line {}: has no field {}", line, field.wanted());
    if (!value->is_string()) {
      refuse(name(), "line {}: {} is not a string; quote the text, or remove the row", line,
             excerpt(dump_json(*value)));
    }
    return value->get_ref<const std::string&>();
  }

  Fields fields_;
  std::string line_;
  std::size_t column_ = 0;
  bool in_array_ = false;
  bool is_first_ = true;
};

}  // namespace

std::unique_ptr<RecordReader> read_json_records(LineReader lines, Fields fields) {
  return std::make_unique<JsonRecords>(std::move(lines), std::move(fields));
}

}  // namespace imf
