// The input and the targets in each JSON row.
#include <algorithm>
#include <deque>

#include "records/json_items.hpp"
#include "records/json_values.hpp"
#include "records/record_reader.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"

namespace imf {
namespace {

class JsonRecords : public RecordReader {
 public:
  explicit JsonRecords(RecordSource source)
      : RecordReader(std::move(source)),
        values_(lines, fields.with_targets || !fields.input.chosen.empty(),
                extension == ".jsonl" || extension == ".ndjson") {
    if (sheet != nullptr)
      sheet->spell_with([this](std::string_view answer, std::size_t) { return literal(answer); });
  }

  std::optional<Record> next() override {
    while (rows_.empty()) {
      std::optional<JsonValue> value = values_.next();
      if (!value) return std::nullopt;
      value_ = std::move(*value);
      line_ = value_.line;
      counted_ = 0;
      add_rows(value_.text, fields);
    }
    Record record = std::move(rows_.front());
    rows_.pop_front();
    return record;
  }

  bool ready() override { return !rows_.empty() || values_.ready(); }

 private:
  /// A code page may lack the characters, but JSON can spell any in ASCII.
  [[nodiscard]] std::string literal(std::string_view text) const {
    const bool is_unicode = folded(lines.encoding()).starts_with("utf");
    return Json(text).dump(-1, ' ', !is_unicode, Json::error_handler_t::replace);
  }

  [[nodiscard]] std::size_t start_of(std::string_view part) const {
    return part.data() - value_.text.data();
  }

  void count_lines_to(std::string_view part) {
    const std::size_t start = start_of(part);
    line_ += std::count(&value_.text[std::exchange(counted_, start)], &value_.text[start], '\n');
  }

  void add_entries(const JsonItems& items) {
    for (std::size_t i = 0; i < items.keys.size(); ++i) {
      count_lines_to(items.values[i]);
      rows_.push_back(
          {.line = line_, .input = items.keys[i], .targets = {text_of(items.values[i])}});
    }
  }

  void add_rows(std::string_view value, const Fields& wanted) {
    count_lines_to(value);
    const PathEnd end = value.starts_with('{') && wanted.input.is_named()
                            ? follow_path(value, wanted.input.chosen)
                            : PathEnd();
    if (!end.value.starts_with('[')) return add_row(value, wanted);
    // The path has met a list, whose items are the rows.
    const std::string& path = wanted.input.chosen;
    const std::string list =
        end.rest.empty() ? path + "." : path.substr(0, path.size() - end.rest.size());
    const std::string& target = wanted.target.chosen;
    Fields within =
        wanted.are_predictions
            ? Fields::of_predictions(end.rest)
            : Fields(end.rest, target.substr(target.starts_with(list) ? list.size() : 0),
                     wanted.with_targets);
    if (const std::string prefix = wanted.prefix ? wanted.prefix->chosen : ""; !prefix.empty())
      within.choose_prefix(prefix.substr(prefix.starts_with(list) ? list.size() : 0));
    const std::vector<std::string_view> items = items_of(end.value).values;
    if (items.empty()) {
      notes.add("empty list",
                fmt::format("line {}: the list that {} names is empty, so it gives no row", line_,
                            wanted.input.option()));
    } else if (end.rest.empty() && !values_.was_whole_document()) {
      notes.add_once("list", fmt::format("line {}: {} names a list, and each of its items is read "
                                         "as a row; a number takes one, as in {}1",
                                         line_, wanted.input.option(), excerpt(list)));
    }
    for (const std::string_view item : items) add_rows(item, within);
  }

  void add_row(std::string_view row, const Fields& wanted) {
    const JsonItems items = items_of(row);
    if (row.starts_with('{')) {
      const bool is_pair = wanted.input.find(items.keys) && wanted.target.find(items.keys);
      if (wanted.are_lexicon && !is_pair && values_.was_whole_document()) return add_entries(items);
      if (wanted.input.chosen.empty()) check_for_inner_rows(items, wanted);
      note_rivals(items, wanted);
    } else if (!row.starts_with('[') && wanted.with_targets) {
      refuse(name(), "line {}: a pair must be an object or an array; fix it there", line_);
    } else if (items.values.size() > 2 && wanted.input.chosen.empty()) {
      notes.add_once("items", fmt::format("line {}: has {} items, and the first is taken as the "
                                          "input; choose with `input_column`",
                                          line_, items.values.size()));
    }
    const bool is_answered_pair = wanted.are_predictions && wanted.input.chosen.empty() &&
                                  row.starts_with('[') && items.values.size() == 2;
    const std::string_view input =
        is_answered_pair ? items.values[1] : value_of(row, items, wanted.input);
    // Null is what a table's empty cell becomes.
    Record record{.line = line_,
                  .input = input == "null" && !wanted.with_targets ? "" : text_of(input)};
    if (wanted.with_targets) record.targets = targets_of(row, items, wanted, input);
    if (wanted.prefix) {
      const std::string_view prefix = value_of(row, items, *wanted.prefix);
      if (prefix.begin() == input.begin())
        refuse(name(), "line {}: has no prefix apart from its input; check `prefix_column`", line_);
      if (prefix != "null") record.prefix = text_of(prefix);
    }
    if (wanted.are_predictions) {
      const auto answered =
          is_answered_pair ? std::optional<std::size_t>(0) : wanted.target.find(items.keys);
      if (answered && items.values[*answered].starts_with('"'))
        record.targets = {string_of(items.values[*answered])};
    }
    if (sheet != nullptr) leave_gap(row, items);
    rows_.push_back(std::move(record));
  }

  /// An object around the real rows may have a field of a usual name itself.
  void check_for_inner_rows(const JsonItems& items, const Fields& wanted) {
    for (std::size_t i = 0; i < items.keys.size(); ++i) {
      if (!items.values[i].starts_with('[')) continue;
      const JsonItems list = items_of(items.values[i]);
      if (list.values.empty() || !wanted.input.find(items_of(list.values[0]).keys)) continue;
      const std::string cause = fmt::format(
          "line {0}: '{1}' holds a list of rows; read them with `input_column={1}`, or name "
          "another field with it",
          line_, excerpt(items.keys[i]));
      if (values_.was_whole_document()) throw InputError(name(), cause);
      notes.add_once("inner rows", cause);
    }
  }

  void note_rivals(const JsonItems& items, const Fields& wanted) {
    Keys of_text;
    for (std::size_t i = 0; i < items.keys.size(); ++i) {
      if (items.values[i].find_first_of("\"{[n") == 0) of_text.push_back(items.keys[i]);
    }
    wanted.note_rivals(of_text, line_, notes);
  }

  [[nodiscard]] std::string_view value_of(std::string_view row, const JsonItems& items,
                                          const Field& field) const {
    std::string_view value;
    if (field.is_named() && !row.starts_with('{')) {
      // A file's own pairs and bare texts leave no doubt where the input is.
      if (row.size() < value_.text.size() || (row.starts_with('[') && items.values.size() != 2)) {
        refuse(name(), "line {}: this row has no names, so no field '{}'; give {} a number", line_,
               excerpt(field.chosen), field.option());
      }
      notes.add_once("no names" + field.role,
                     fmt::format("line {}: this row has no names, so the {} is item {}, and not "
                                 "'{}'; give {} a number",
                                 line_, field.role, field.position + 1, excerpt(field.chosen),
                                 field.option()));
    }
    if (row.starts_with('[')) {
      if (field.position < items.values.size()) value = items.values[field.position];
    } else if (!row.starts_with('{')) {
      value = row;
    } else if (field.is_named()) {
      value = follow_path(row, field.chosen).value;
    } else if (const std::optional<std::size_t> found = field.find(items.keys)) {
      value = items.values[*found];
    }
    if (!value.empty()) return value;
    const Keys paths = items.keys.empty() ? Keys() : text_paths(row);
    refuse(name(), "line {}: has no field {}{}", line_, field.wanted(),
           paths.empty() ? "" : " (it has " + quoted_list(paths) + ")");
  }

  [[nodiscard]] std::string text_of(std::string_view value) const {
    if (value.starts_with('"')) return string_of(value);
    refuse(name(), "line {}: {} is not a string; {}", line_, excerpt(value),
           value.find_first_of("{[") == 0
               ? "name a field inside it with `input_column` or `target_column`, as in outer.inner"
               : "quote the text, or remove the row");
  }

  std::vector<std::string> targets_of(std::string_view row, const JsonItems& items,
                                      const Fields& wanted, std::string_view input) {
    if (items.keys.empty() && items.values.size() == 1 && wanted.target.chosen.empty()) {
      notes.add("no target", fmt::format("line {}: has one item, so its target is empty; add the "
                                         "target, or remove the row",
                                         line_));
      return {""};
    }
    const std::string_view value = value_of(row, items, wanted.target);
    wanted.require_apart(value.begin() == input.begin(), name());
    std::vector<std::string_view> answers = items_of(value).values;
    if (!value.starts_with('[') || answers.empty()) answers = {value};
    if (answers.size() > 1 && layout.target_separator.empty()) {
      // It could as well be one answer, in phonemes.
      refuse(name(),
             "line {}: the target is a list; join it into one text, or give any "
             "`target_separator` if each item is a right answer",
             line_);
    }
    std::vector<std::string> targets(answers.size());
    std::ranges::transform(answers, targets.begin(), [&](auto answer) { return text_of(answer); });
    return targets;
  }

  void leave_gap(std::string_view row, const JsonItems& items) {
    const Keys& columns = sheet->columns();
    for (const std::string& column : columns) {
      if (std::ranges::count(items.keys, column) == 0 &&
          (!items.values.empty() || column != "input"))
        continue;
      refuse(name(), "line {}: has a field '{}' already; give `{}_column` another name", line_,
             excerpt(column), column == columns[0] ? "append" : "confidence");
    }
    const bool is_bare = items.values.empty();
    const std::string_view last = is_bare ? row : items.values.back();
    const std::size_t end = value_.offset + start_of(last) + last.size();
    const bool is_spaced =
        items.indent.empty() && items.values.size() < 2 && items.colon.size() > 1;
    const auto lead = [&](const std::string& column) {
      const std::string comma = fmt::format(",{}", is_spaced ? " " : items.indent);
      return row.starts_with('[') ? comma : comma + literal(column) += items.colon;
    };
    if (is_bare) sheet->insert(end - row.size(), "{\"input\": ");
    sheet->insert(end, lead(columns[0]));
    sheet->leave_gap(end, line_, lead(columns.back()));
    if (is_bare) sheet->insert(end, "}");
  }

  JsonValues values_;
  JsonValue value_;
  std::size_t line_ = 0, counted_ = 0;  ///< The line at that offset of `value_`.
  std::deque<Record> rows_;
};

}  // namespace

std::unique_ptr<RecordReader> read_json_records(RecordSource source) {
  return std::make_unique<JsonRecords>(std::move(source));
}

}  // namespace imf
