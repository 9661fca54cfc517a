// The input and the targets in each JSON row.
#include <algorithm>
#include <deque>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "records/json_items.hpp"
#include "records/json_values.hpp"
#include "records/record_reader.hpp"

namespace imf {
namespace {

class JsonRecords : public RecordReader {
 public:
  explicit JsonRecords(RecordSource source)
      : RecordReader(std::move(source)),
        values_(lines, fields.with_targets || !fields.input.chosen.empty(),
                extension == ".jsonl" || extension == ".ndjson" || layout.contents) {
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
    within.may_lack_inputs = wanted.may_lack_inputs;
    for (const std::string_view item : items_of(end.value).values) add_rows(item, within);
  }

  void add_row(std::string_view row, const Fields& wanted) {
    const JsonItems items = items_of(row);
    if (row.starts_with('{')) {
      const bool is_pair = wanted.input.find(items.keys) && wanted.target.find(items.keys);
      if (wanted.are_lexicon && !is_pair && values_.was_whole_document()) return add_entries(items);
      refuse_inner_rows(items, wanted);
      settle_rivals(items, wanted);
    }
    if (const std::optional<std::size_t> place = wanted.lone_target(items.keys);
        place || (row.starts_with('"') && wanted.may_lack_inputs && wanted.input.chosen.empty())) {
      const std::string_view gold = place ? items.values[*place] : row;
      rows_.push_back(
          {.line = line_, .input = {}, .targets = targets_in(gold), .lacks_input = true});
      return;
    }
    if (row.starts_with('[')) refuse_further_items(items, wanted);
    if (items.values.empty() && !row.starts_with('{') && wanted.with_targets)
      refuse(name(), "line {}: a pair must be an object or an array; fix it there", line_);
    const bool is_answered_pair = wanted.are_predictions && wanted.input.chosen.empty() &&
                                  row.starts_with('[') && items.values.size() == 2;
    const std::string_view input =
        is_answered_pair ? items.values[1] : value_of(row, items, wanted.input);
    // Null is what a table's empty cell becomes.
    Record record{.line = line_,
                  .input = input == "null" && !wanted.with_targets ? "" : text_of(input)};
    if (wanted.with_targets) {
      const std::string_view target = value_of(row, items, wanted.target);
      wanted.require_apart(target.begin() == input.begin(), wanted.target, name());
      record.targets = targets_in(target);
    }
    if (wanted.prefix) {
      const std::string_view prefix = value_of(row, items, *wanted.prefix);
      wanted.require_apart(prefix.begin() == input.begin(), *wanted.prefix, name());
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
  void refuse_inner_rows(const JsonItems& items, const Fields& wanted) const {
    if (!wanted.input.chosen.empty() || (wanted.are_predictions && wanted.input.find(items.keys)))
      return;
    for (std::size_t i = 0; i < items.keys.size(); ++i) {
      if (!items.values[i].starts_with('[')) continue;
      const JsonItems list = items_of(items.values[i]);
      if (list.values.empty() || !wanted.input.find(items_of(list.values[0]).keys)) continue;
      refuse(name(),
             "line {0}: '{1}' holds a list of rows; read them with `input_column={1}`, or name "
             "another field with it",
             line_, excerpt(items.keys[i]));
    }
  }

  static std::string text_or_none(std::string_view value) {
    return value.starts_with('"') ? string_of(value) : "";
  }

  void settle_rivals(const JsonItems& items, const Fields& wanted) const {
    for (const Rival& rival : wanted.rivals(items.keys)) {
      Keys texts(items.keys.size());
      for (const std::size_t i : {rival.taken, rival.other})
        texts[i] = text_or_none(items.values[i]);
      rival.settle(items.keys, texts, name(), line_);
    }
  }

  /// As in a table without a header, only counts may follow the pair.
  void refuse_further_items(const JsonItems& items, const Fields& wanted) const {
    Keys texts(items.values.size());
    std::ranges::transform(items.values, texts.begin(), text_or_none);
    if (wanted.input.find(texts) && wanted.target.find(texts))
      refuse(name(), "line {}: {} is a header; remove it", line_, quoted_list(texts));
    if (texts.size() < 3 || !wanted.input.chosen.empty()) return;
    if (has_letter(texts[0]) && std::none_of(texts.begin() + 2, texts.end(), has_letter)) return;
    refuse(name(), "line {}: of the items {}, any could be the {}; give {} a number", line_,
           quoted_list(texts), wanted.input.role, wanted.input.option());
  }

  [[nodiscard]] std::string_view value_of(std::string_view row, const JsonItems& items,
                                          const Field& field) const {
    if (field.is_named() && !row.starts_with('{')) {
      refuse(name(), "line {}: this row has no names, so no field '{}'; give {} a number", line_,
             excerpt(field.chosen), field.option());
    }
    std::string_view value;
    if (row.starts_with('[')) {
      if (field.position < items.values.size()) value = items.values[field.position];
    } else if (!row.starts_with('{')) {
      value = row;
    } else if (field.is_named()) {
      value = follow_path(row, field.chosen).value;
    } else if (const std::optional<std::size_t> found = field.find(items.keys);
               found && !field.is_numbered) {
      value = items.values[*found];
    }
    if (!value.empty()) return value;
    if (row.starts_with('[') && field.chosen.empty())
      refuse(name(), "line {}: the {} is missing; fill it in, or remove the row", line_,
             field.role);
    refuse(name(), "line {}: has no field {}", line_,
           field.wanted(items.keys.empty() ? Keys() : text_paths(row)));
  }

  [[nodiscard]] std::string text_of(std::string_view value) const {
    if (value.starts_with('"')) return string_of(value);
    refuse(name(), "line {}: {} is not a string; {}", line_, excerpt(value),
           value.find_first_of("{[") == 0
               ? "name a field inside it with `input_column` or `target_column`, as in "
                 "outer.inner, or if it is a whole column, save an object for each row"
               : "quote the text, or remove the row");
  }

  [[nodiscard]] std::vector<std::string> targets_in(std::string_view value) const {
    std::vector<std::string_view> answers = items_of(value).values;
    if (!value.starts_with('[') || answers.empty()) answers = {value};
    if (answers.size() > 1 && layout.target_separator.empty()) {
      // A list could equally be one answer, split into phonemes.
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
