// The rows of CSV and TSV, read strictly.
#include <algorithm>

#include "base/errors.hpp"
#include "records/cell.hpp"
#include "records/table_layout.hpp"

namespace imf {
namespace {

class TableRecords : public RecordReader {
 public:
  explicit TableRecords(RecordSource source)
      : RecordReader(std::move(source)), table_(find_table_layout(*this)) {
    const std::size_t first_line = lines.number() + table_.title_lines + 1;
    if (!table_.rows.empty() && !table_.rows[0].fault.empty())
      refuse(name(), "line {}: {}", first_line, table_.rows[0].fault);
    columns_ = find_table_columns(*this, table_);
    // A program that quotes does so in the header too, or else in every row.
    quotes_are_sure_ = layout.quotes || table_.dialect.separator != '\t' ||
                       (table_.has_header && table_.rows[0].has_quotes()) ||
                       std::ranges::all_of(table_.rows, &TableRow::has_quotes);
    if (sheet != nullptr) sheet->spell_with(cell_speller(table_.dialect, name()));
    while (lines.number() + 1 < first_line) lines.next();
    if (!table_.has_header) return;
    take_row();
    header_ = row_.cells;
    for (const std::string& column : sheet != nullptr ? sheet->columns() : Keys()) {
      if (std::ranges::count(header_, folded(column), folded) == 0) continue;
      refuse(name(), "line {}: has a column '{}' already; give `{}_column` another name", line_,
             excerpt(column), column == sheet->columns()[0] ? "append" : "confidence");
    }
    add_heading();
  }

  std::optional<Record> next() override {
    while (lines.peek() != nullptr) {
      const bool is_bare = lines.peek()->empty() || lines.peek()->starts_with("```");
      take_row();
      if (row_.cells.empty()) {
        if (sheet != nullptr && !is_bare && row_.width() <= table_.width)
          sheet->insert(start_cell(), sheet->columns().size() > 1 ? separator() : "");
      } else if (repeats_header()) {
        add_heading();
      } else {
        return record_of_row();
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::string separator() const { return {table_.dialect.separator}; }

  void take_row() {
    line_ = lines.number() + 1;
    row_ = peek_row(lines, 0, table_.dialect, table_.width);
    if (!row_.fault.empty()) refuse(name(), "line {}: {}", line_, row_.fault);
    for (std::size_t line = 0; line < row_.line_count; ++line) lines.next();
  }

  /// Concatenated files repeat their header. In a list of words, only a byte order mark tells the
  /// header from a word.
  bool repeats_header() {
    if (header_.size() == 1 && !lines.lead().ends_with(kByteOrderMark)) return false;
    if (std::ranges::equal(row_.cells, header_, {}, folded, folded)) return true;
    if (!std::ranges::is_permutation(row_.cells, header_, {}, folded, folded)) return false;
    refuse(name(),
           "line {}: a second header has the columns in another order; keep the parts in "
           "files of their own",
           line_);
  }

  Record record_of_row() {
    // Separators at a row's end are harmless, unless an earlier one was a comma in a sentence.
    const bool has_prose = row_.spaces > 0 && !table_.is_padded && separator() != "\t";
    if ((has_prose ? row_.width() : row_.cells.size()) > table_.width) {
      refuse(name(),
             "line {}: has {} cells, {}, where {} are expected; name every column, quote text that "
             "holds the separator, name another with `separator`, or read whole lines with "
             "`format=lines`",
             line_, row_.width(), quoted_list(row_.cells), table_.width);
    }
    for (const Rival& rival : columns_.rivals) rival.settle(header_, row_.cells, name(), line_);
    if (sheet != nullptr) sheet->leave_gap(start_cell(), line_, separator());
    Record record{.line = line_, .input = {}, .lacks_input = !columns_.input};
    if (columns_.input) record.input = cell(*columns_.input, fields.input);
    if (columns_.target && (fields.with_targets || !row_.lacks(*columns_.target)))
      record.targets = {cell(*columns_.target, fields.target)};
    if (columns_.prefix && !row_.lacks(*columns_.prefix))
      record.prefix =
          table_.is_padded ? cell(*columns_.prefix, *fields.prefix) : row_.cells[*columns_.prefix];
    return record;
  }

  std::string cell(std::size_t column, const Field& field) {
    // R quotes all text, and writes a bare NA for what is missing.
    if (!row_.lacks(column) && row_.cells[column] == "NA" && !row_.quoted[column] &&
        table_.has_names && table_.rows[0].has_quotes())
      row_.cells[column].clear();
    if (column >= row_.width() || (row_.lacks(column) && fields.with_targets)) {
      refuse(name(),
             "line {}: the {} in column {} is missing from {}; fill it in, or remove the row",
             line_, field.role, column + 1, quoted_list(row_.cells));
    }
    if (row_.lacks(column)) return {};
    const std::string& text = row_.cells[column];
    if (!row_.quoted[column]) return std::string(trim(text));
    // Other programs quote only the cells that need it.
    quotes_are_sure_ |= text.empty() || text.find_first_of("\"\t\r\n") != std::string::npos;
    if (quotes_are_sure_) return text;
    refuse(name(),
           "line {}: the quotes around '{}' could be text, or TSV's own; give "
           "`quotes=false` to keep them, or `quotes=true` to take them off",
           line_, excerpt(text));
  }

  /// Pads a short row, and returns the new cell's offset. Surplus separators stay after the new
  /// cell.
  std::size_t start_cell() {
    const std::size_t surplus = row_.width() - std::min(row_.width(), table_.width);
    const std::size_t offset = lines.end_offset() - surplus;
    sheet->insert(offset,
                  std::string(table_.width + surplus - row_.width() + 1, table_.dialect.separator));
    return offset;
  }

  void add_heading() {
    if (sheet == nullptr) return;
    Keys cells = sheet->columns();
    for (std::string& cell : cells) cell = cell_speller(table_.dialect, name())(cell, line_);
    sheet->insert(start_cell(), fmt::to_string(fmt::join(cells, separator())));
  }

  TableLayout table_;
  TableColumns columns_;
  Keys header_;
  bool quotes_are_sure_ = false;
  TableRow row_;
  std::size_t line_ = 0;  ///< Where `row_` starts.
};

}  // namespace

std::unique_ptr<RecordReader> read_table_records(RecordSource source) {
  return std::make_unique<TableRecords>(std::move(source));
}

}  // namespace imf
