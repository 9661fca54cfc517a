#include "records/table_row.hpp"

#include <algorithm>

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
    // In TSV, a stray quote at the start of a cell must not swallow the rows below.
    if (separator == '\t' && cell.find('\t') != std::string::npos) break;
    cell += '\n';
  }
  return std::nullopt;
}

}  // namespace

TableRow peek_row(LineReader& lines, std::size_t ahead, char separator) {
  TableRow row;
  Cursor cursor{.line = ahead, .column = 0};
  do {
    std::optional<std::string> cell;
    if (lines.peek(cursor.line)->c_str()[cursor.column] == '"') {
      const Cursor start = cursor;
      cell = take_quoted(lines, cursor, separator);
      if (separator == '\t' && cursor.line > start.line && cell &&
          cell->find('\t') != std::string::npos) {
        cell.reset();
        cursor = start;
      }
      // Most TSV is written without quoting, so there a lone quote is text.
      row.is_broken |= !cell && separator != '\t';
    }
    row.quoted.push_back(cell.has_value());
    if (!cell) {
      const std::string& line = *lines.peek(cursor.line);
      const std::size_t end = std::min(line.find(separator, cursor.column), line.size());
      cell = line.substr(cursor.column, end - cursor.column);
      cursor.column = end;
    }
    row.cells.push_back(std::move(*cell));
  } while (cursor.column++ < lines.peek(cursor.line)->size());

  row.line_count = cursor.line - ahead + 1;
  if (std::ranges::all_of(row.cells, [](const std::string& cell) { return trim(cell).empty(); })) {
    row.cells.clear();
  }
  while (!row.cells.empty() && row.lacks(row.cells.size() - 1)) row.cells.pop_back();
  return row;
}

}  // namespace imf
