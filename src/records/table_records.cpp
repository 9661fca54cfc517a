// CSV and TSV: finding the separator and the header, then reading rows strictly.
#include <algorithm>

#include "records/records.hpp"
#include "records/table_row.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

constexpr std::size_t kSampleLines = 20;

class TableRecords : public RecordReader {
 public:
  TableRecords(LineReader lines, Fields fields, char likely_separator)
      : RecordReader(std::move(lines)), fields_(std::move(fields)), separator_(likely_separator) {
    std::string candidates = likely_separator + std::string("\t,;|");
    if (const std::string* first = lines_.peek();
        first != nullptr && first->starts_with("sep=") && first->size() == 5) {
      candidates = lines_.next()->substr(4);  // Excel's way to name it.
    }
    if (!find_header(candidates)) settle_without_header(candidates);
    fields_.require_apart(fields_.input.position == fields_.target.position, name());
  }

  std::optional<Record> next() override {
    while (lines_.peek() != nullptr) {
      const std::size_t line = lines_.number() + 1;
      const TableRow row = peek_row(lines_, 0, separator_);
      skip(row.line_count);
      // Joined files repeat the header.
      if (row.cells.empty() || (width_ > 1 && row.cells == header_)) continue;
      if (row.is_broken) {
        refuse(name(), "line {}: a quote is not closed; write a quote inside a cell as \"\"", line);
      }
      if (row.cells.size() > width_) {
        refuse(name(),
               "line {}: has {} cells where {} are expected; quote text that holds the separator",
               line, row.cells.size(), width_);
      }
      return Record{
          .line = line,
          .input = cell(row, fields_.input, "input", line),
          .target = fields_.with_targets ? cell(row, fields_.target, "target", line) : ""};
    }
    return std::nullopt;
  }

 private:
  void skip(std::size_t count) {
    for (; count > 0; --count) lines_.next();
  }

  [[nodiscard]] std::string cell(const TableRow& row, const Field& field, std::string_view role,
                                 std::size_t line) const {
    if (row.lacks(field.position)) {
      refuse(name(), "line {}: the {} in column {} is missing; fill it in, or remove the row", line,
             role, field.position + 1);
    }
    return row.cells[field.position];
  }

  /// The first rows, with the number of lines before each.
  std::vector<std::pair<std::size_t, TableRow>> sample(char separator) {
    std::vector<std::pair<std::size_t, TableRow>> rows;
    for (std::size_t ahead = 0; ahead < kSampleLines && lines_.peek(ahead) != nullptr;) {
      rows.emplace_back(ahead, peek_row(lines_, ahead, separator));
      ahead += rows.back().second.line_count;
    }
    return rows;
  }

  bool find_header(std::string_view separators) {
    for (const char separator : separators) {
      bool is_after_data = false;
      for (const auto& [ahead, row] : sample(separator)) {
        const auto input = fields_.input.find(row.cells);
        const auto target = fields_.target.find(row.cells);
        // One usual name alone may just be a word in the data, unless only titles precede it.
        const bool is_sure = (input && target) || (input && fields_.input.is_chosen) ||
                             (target && fields_.target.is_chosen);
        const bool is_likely = (input || target) && !is_after_data &&
                               (ahead == 0 || row.cells.size() > 1 || is_blank(ahead - 1));
        is_after_data |= row.cells.size() > 1;
        if (!is_sure && !is_likely) continue;
        separator_ = separator;
        use_header(row, lines_.number() + ahead + 1);
        skip(ahead + row.line_count);
        return true;
      }
    }
    return false;
  }

  void use_header(const TableRow& row, std::size_t line) {
    header_ = row.cells;
    width_ = header_.size();
    for (Field* field : {&fields_.input, &fields_.target}) {
      if (field->is_numbered() || (field == &fields_.target && !fields_.with_targets)) continue;
      const std::optional<std::size_t> position = field->find(header_);
      if (!position) refuse(name(), "line {}: the header has no column {}", line, field->wanted());
      field->position = *position;
      if (header_[*position].starts_with(' ')) {
        warnings_.push_back(fmt::format(
            "{}: line {}: a space follows the separator; such spaces in the rows count as text",
            name(), line));
      }
      const auto folded = [](const std::string& title) { return ascii_lower(trim(title)); };
      if (std::ranges::count(header_, folded(header_[*position]), folded) > 1) {
        refuse(name(), "line {}: the header has two columns '{}'; rename one", line,
               excerpt(header_[*position]));
      }
    }
  }

  bool is_blank(std::size_t ahead) {
    const std::string* line = lines_.peek(ahead);
    return line != nullptr && line->find_first_not_of(" \t,;|") == std::string::npos;
  }

  /// Takes the separator under which most rows have the same number of cells, two or more.
  void choose_separator(std::string_view separators) {
    std::ptrdiff_t most_rows = 0;
    std::ptrdiff_t filled_rows = 0;
    for (const char separator : separators) {
      std::vector<std::size_t> widths;
      for (const auto& [ahead, row] : sample(separator)) {
        if (!row.cells.empty()) widths.push_back(row.is_broken ? 1 : row.cells.size());
      }
      for (const std::size_t width : widths) {
        if (width < 2 || std::ranges::count(widths, width) <= most_rows) continue;
        most_rows = std::ranges::count(widths, width);
        filled_rows = std::ssize(widths);
        separator_ = separator;
        width_ = width;
      }
    }
    // Inputs alone may be one column in which a few rows happen to hold a separator.
    if (!fields_.with_targets && 2 * most_rows <= filled_rows) {
      separator_ = separators[0];
      width_ = 1;
    }
  }

  void settle_without_header(std::string_view separators) {
    for (const Field* field : {&fields_.input, &fields_.target}) {
      if (field->is_chosen && !field->is_numbered()) {
        refuse(name(), "no header in its first {} lines has the column {}", kSampleLines,
               field->wanted());
      }
    }
    choose_separator(separators);
    if (lines_.peek() == nullptr) return;
    const bool are_numbered =
        fields_.input.is_numbered() && (!fields_.with_targets || fields_.target.is_numbered());
    if (width_ > 2 && !are_numbered) {
      refuse(name(),
             "has {} columns and no header that names the input; add one, or give "
             "`input_column`{} by name or number",
             width_, fields_.with_targets ? " and `target_column`" : "");
    }
    if (width_ > 1) skip_title();
    warnings_.push_back(fmt::format(
        "{}: no known header, so line {} is read as data; if it is a header, "
        "name its columns with `input_column`{}",
        name(), lines_.number() + 1, fields_.with_targets ? " and `target_column`" : ""));
  }

  // Without a header, a lone cell could also be a row that lacks its target. It counts as a title
  // only when it starts with '#', or when a blank line sets it off from the rows.
  void skip_title() {
    std::size_t title_lines = 0;
    for (const auto& [ahead, row] : sample(separator_)) {
      if (row.cells.size() > 1) break;
      if (row.cells.empty() || (title_lines == ahead && row.cells[0].starts_with('#'))) {
        title_lines = ahead + row.line_count;
      }
    }
    skip(title_lines);
  }

  Fields fields_;
  char separator_;
  std::vector<std::string> header_;
  std::size_t width_ = 1;
};

}  // namespace

std::unique_ptr<RecordReader> read_table_records(LineReader lines, Fields fields,
                                                 char likely_separator) {
  return std::make_unique<TableRecords>(std::move(lines), std::move(fields), likely_separator);
}

}  // namespace imf
