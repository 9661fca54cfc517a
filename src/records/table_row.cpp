#include "records/table_row.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace imf {
namespace {

constexpr std::size_t kMaxLinesPerCell = 1000;

struct Cursor {
  std::size_t line = 0;
  std::size_t column = 0;
};

/// Reads the quoted cell at `cursor` and moves past it. Empty if it is not well formed.
std::optional<std::string> take_quoted(LineReader& lines, Cursor& cursor, char separator) {
  std::string cell;
  Cursor at{.line = cursor.line, .column = cursor.column + 1};
  for (; at.line - cursor.line < kMaxLinesPerCell && lines.peek(at.line) != nullptr;
       at = {at.line + 1, 0}) {
    const std::string& line = *lines.peek(at.line);
    while (at.column < line.size()) {
      const char c = line[at.column++];
      const bool is_doubled = c == '"' && at.column < line.size() && line[at.column] == '"';
      if (c == '"' && !is_doubled) {
        if (at.column < line.size() && line[at.column] != separator) return std::nullopt;
        cursor = at;
        return cell;
      }
      cell += c;
      at.column += is_doubled ? 1 : 0;
    }
    cell += '\n';
  }
  return std::nullopt;
}

/// Stray quotes in two rows of TSV would make such a cell of all that lies between them.
bool looks_like_rows(const std::string& cell) {
  return cell.find('\t') != std::string::npos && cell.find('\n') != std::string::npos;
}

TableRow split_row(LineReader& lines, std::size_t ahead, Dialect dialect, bool fears_stray_quotes) {
  TableRow row;
  Cursor cursor{.line = ahead, .column = 0};
  do {
    std::optional<std::string> cell;
    if (dialect.quotes && lines.peek(cursor.line)->c_str()[cursor.column] == '"') {
      const Cursor start = cursor;
      cell = take_quoted(lines, cursor, dialect.separator);
      if (fears_stray_quotes && cell && looks_like_rows(*cell)) {
        cell.reset();
        cursor = start;
      }
      // Most TSV is written without quoting, so there a lone quote is text.
      row.is_broken |= !cell && dialect.separator != '\t';
    }
    row.quoted.push_back(cell.has_value());
    if (!cell) {
      const std::string& line = *lines.peek(cursor.line);
      const std::size_t end = std::min(line.find(dialect.separator, cursor.column), line.size());
      cell = line.substr(cursor.column, end - cursor.column);
      cursor.column = end;
    }
    row.cells.push_back(std::move(*cell));
  } while (cursor.column++ < lines.peek(cursor.line)->size());

  row.line_count = cursor.line - ahead + 1;
  return row;
}

TableRow trimmed(TableRow row) {
  // A lone "" is how a table of one column tells an empty cell from a blank line.
  const bool is_lone_quoted = row.width() == 1 && row.quoted[0];
  if (!is_lone_quoted &&
      std::ranges::all_of(row.cells, [](const std::string& cell) { return trim(cell).empty(); })) {
    row.cells.clear();
  }
  while (!row.cells.empty() && row.lacks(row.cells.size() - 1)) row.cells.pop_back();
  return row;
}

}  // namespace

TableRow peek_row(LineReader& lines, std::size_t ahead, Dialect dialect, std::size_t width) {
  TableRow row = split_row(lines, ahead, dialect, false);
  row.could_be_rows = row.line_count > 1;
  for (std::size_t line = ahead; row.could_be_rows && line < ahead + row.line_count; ++line) {
    const std::string& text = *lines.peek(line);
    row.could_be_rows =
        text.empty() || std::cmp_equal(std::ranges::count(text, dialect.separator) + 1, width);
  }
  if (dialect.separator != '\t' || std::ranges::none_of(row.cells, looks_like_rows))
    return trimmed(std::move(row));
  const bool fits = row.width() == width;
  if (fits && !row.could_be_rows) return trimmed(std::move(row));
  TableRow plain = split_row(lines, ahead, dialect, true);
  plain.rival_line_count = fits ? row.line_count : 0;
  return trimmed(std::move(plain));
}

}  // namespace imf
