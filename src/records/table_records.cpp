// The rows of CSV and TSV, read strictly.
#include <algorithm>

#include "records/cell.hpp"
#include "records/table_layout.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

Keys folded_cells(const TableRow& row) {
  Keys keys;
  std::ranges::transform(row.cells, std::back_inserter(keys), folded);
  return keys;
}

class TableRecords : public RecordReader {
 public:
  explicit TableRecords(RecordSource source)
      : RecordReader(std::move(source)),
        table_(find_table_layout(*this)),
        header_(folded_cells(table_.header)),
        spell_(cell_speller(table_.dialect, name(), notes)) {
    if (sheet != nullptr) sheet->spell_with(spell_);
    for (std::size_t line = 0; line < table_.title_lines; ++line) lines.next();
    if (fields.prefix) find_prefix();
    if (header_.empty()) return;
    take_row();
    for (const std::string& column : sheet != nullptr ? sheet->columns() : Keys()) {
      if (std::ranges::count(header_, folded(column)) == 0) continue;
      refuse(name(), "line {}: has a column '{}' already; give `{}_column` another name", line_,
             excerpt(column), column == sheet->columns()[0] ? "append" : "confidence");
    }
    add_heading();
  }

  std::optional<Record> next() override {
    while (lines.peek() != nullptr) {
      const bool is_empty_line = lines.peek()->empty();
      take_row();
      if (row_.cells.empty()) {
        if (sheet != nullptr && !is_empty_line) add_empty_cell();
      } else if (repeats_header()) {
        add_heading();
      } else {
        check_row();
        if (sheet != nullptr) sheet->leave_gap(start_cell(), line_, separator());
        Record record{.line = line_, .input = cell(fields.input)};
        if (fields.prefix && !row_.lacks(fields.prefix->position))
          record.prefix = row_.cells[fields.prefix->position];
        if (fields.with_targets) record.targets = {cell(fields.target)};
        if (table_.answered_column && !row_.lacks(*table_.answered_column))
          record.targets = {row_.cells[*table_.answered_column]};
        return record;
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::string separator() const { return {table_.dialect.separator}; }

  void find_prefix() {
    Field& prefix = *fields.prefix;
    if (prefix.is_named()) prefix.position = prefix.find(table_.header.cells).value_or(SIZE_MAX);
    if (prefix.position >= table_.width) {
      refuse(name(), "has no column {}{}", prefix.wanted(),
             header_.empty() ? "" : " (it has " + quoted_list(table_.header.cells) + ")");
    }
    if (prefix.position == fields.input.position)
      throw UsageError(name(),
                       "one column would be both the input and its prefix; check `input_column` "
                       "and `prefix_column`");
  }

  void take_row() {
    line_ = lines.number() + 1;
    row_ = peek_row(lines, 0, table_.dialect, table_.width);
    for (std::size_t line = 0; line < row_.line_count; ++line) lines.next();
  }

  /// Joined files do. In a list of words, only a byte order mark tells the header from a word.
  bool repeats_header() {
    if (row_.cells.size() != header_.size()) return false;
    if (header_.size() == 1 && !lines.lead().ends_with(kByteOrderMark)) return false;
    const Keys keys = folded_cells(row_);
    if (!std::ranges::is_permutation(keys, header_)) return false;
    if (keys != header_) {
      if (!fields.target.find(header_) && !fields.input.is_named()) return false;  // It is a guess.
      refuse(name(),
             "line {}: a second header has the columns in another order; keep the parts in "
             "files of their own",
             line_);
    }
    notes.add("repeat", fmt::format("line {} repeats the header, and is not read as a row", line_));
    return true;
  }

  void check_row() {
    const std::string_view or_lines =
        fields.with_targets ? "" : ", or read whole lines with `format=lines`";
    if (row_.is_broken) {
      refuse(
          name(),
          "line {}: a quote is not closed; write a quote inside a cell as \"\", or read quotes as "
          "text with `quotes=false`",
          line_);
    }
    if (row_.cells.size() > table_.columns) {
      refuse(name(),
             "line {}: has {} cells where {} are expected; quote text that holds the separator, "
             "name another with `separator`{}",
             line_, row_.cells.size(), table_.columns, or_lines);
    }
    if (row_.width() > table_.width) {
      notes.add("wide", fmt::format("line {} has more separators than the table has columns, so a "
                                    "cell may be cut; quote text that holds the separator{}",
                                    line_, or_lines));
    }
    if (row_.rival_line_count > 0) {
      notes.add(
          "long cell",
          fmt::format("{} are read as rows, though quotes could make one of them; confirm that "
                      "with `quotes=false`, or save the file as CSV",
                      line_range(line_, line_ + row_.rival_line_count - 1)));
    }
    // In CSV of several columns, such a cell is ordinary.
    if (row_.could_be_rows ||
        (row_.line_count > 1 && (table_.dialect.separator == '\t' || table_.width == 1))) {
      notes.add("long cell",
                fmt::format("{} are read as one row, since a quoted cell spans them; if the quotes "
                            "are text, give `quotes=false`",
                            line_range(line_, lines.number())));
    }
  }

  std::string cell(const Field& field) {
    const std::size_t column = field.position;
    if (row_.lacks(column) && fields.with_targets) {
      refuse(name(), "line {}: the {} in column {} is missing; fill it in, or remove the row",
             line_, field.role, column + 1);
    }
    if (column >= row_.width()) {
      notes.add("short", fmt::format("line {} ends before column {}, so its input is empty; check "
                                     "its separators, or `separator`",
                                     line_, column + 1));
    }
    if (row_.lacks(column)) return {};
    const std::string& text = row_.cells[column];
    if (&field == &fields.input && !row_.quoted[column]) note_spaces(text, line_);
    // A program that quotes TSV does so in the header too, or only where a cell needs it.
    const bool is_quoted_for_nothing = table_.dialect.separator == '\t' && row_.quoted[column] &&
                                       text.find_first_of("\"\t\n") == std::string::npos &&
                                       !text.empty() &&
                                       (header_.empty() || !table_.header.quoted[0]);
    if (is_quoted_for_nothing) {
      notes.add_once("quotes", fmt::format("line {}: quotes around a cell are taken off, here and "
                                           "below; if they are text, give `quotes=false`",
                                           line_));
    }
    return text;
  }

  /// Fills a short row up, and gives the new cell's offset. Surplus separators stay behind it.
  std::size_t start_cell() {
    const std::size_t surplus = row_.width() - std::min(row_.width(), table_.width);
    const std::size_t offset = lines.end_offset() - surplus;
    sheet->insert(offset,
                  std::string(table_.width + surplus - row_.width() + 1, table_.dialect.separator));
    return offset;
  }

  void add_empty_cell() {
    if (row_.width() > table_.width) return;
    const std::size_t offset = start_cell();
    if (sheet->columns().size() > 1) sheet->insert(offset, separator());
  }

  void add_heading() {
    if (sheet == nullptr) return;
    std::string cells;
    for (const std::string& column : sheet->columns())
      cells += (cells.empty() ? "" : separator()) + spell_(column, line_);
    sheet->insert(start_cell(), cells);
  }

  TableLayout table_;
  Keys header_;  ///< Folded.
  Sheet::Speller spell_;
  TableRow row_;
  std::size_t line_ = 0;  ///< Where `row_` starts.
};

}  // namespace

std::unique_ptr<RecordReader> read_table_records(RecordSource source) {
  return std::make_unique<TableRecords>(std::move(source));
}

}  // namespace imf
