#include "records/table_row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace imf {
namespace {

constexpr std::size_t kMaxLinesPerCell = 100'000;
constexpr std::size_t kMaxColumns = 16'384;
constexpr std::string_view kQuoteFix =
    "write a quote inside a cell as \"\", or read quotes as text with `quotes=false`";

struct Cursor {
  std::size_t line = 0, column = 0;
};

/// Skips spaces, except in TSV, where they are text, and where a space is the separator itself.
std::size_t after_spaces(const std::string& line, std::size_t at, char separator) {
  if (separator == '\t' || separator == ' ') return at;
  return std::min(line.find_first_not_of(' ', at), line.size());
}

/// Reads the quoted cell at `cursor` and moves past it. Empty if there is none that is well formed.
std::optional<std::string> take_quoted(LineReader& lines, Cursor& cursor, char separator,
                                       TableRow& row) {
  Cursor at{cursor.line, after_spaces(*lines.peek(cursor.line), cursor.column, separator)};
  if (lines.peek(at.line)->c_str()[at.column++] != '"') return std::nullopt;
  std::string cell;
  for (const std::string* line = nullptr; (line = lines.peek(at.line)) != nullptr;
       at = {at.line + 1, 0}) {
    if (at.line > cursor.line) cell += lines.waiting()[at.line].lead;
    if (at.line - cursor.line == kMaxLinesPerCell || cell.size() > kMaxRecordBytes) {
      row.fault = fmt::format("a quoted cell passes the limit of {} lines or {} MiB; {}",
                              kMaxLinesPerCell, kMaxRecordBytes >> 20U, kQuoteFix);
      return std::nullopt;
    }
    while (at.column < line->size()) {
      const char c = (*line)[at.column++];
      if (c == '"' && line->c_str()[at.column] != '"') {
        at.column = after_spaces(*line, at.column, separator);
        if (at.column < line->size() && (*line)[at.column] != separator) return std::nullopt;
        cursor = at;
        return cell;
      }
      cell += c;
      at.column += c == '"' ? 1 : 0;
    }
  }
  return std::nullopt;
}

TableRow split_row(LineReader& lines, std::size_t ahead, Dialect dialect) {
  TableRow row;
  Cursor cursor{.line = ahead};
  do {
    const std::string& line = *lines.peek(cursor.line);
    const char first = line.c_str()[cursor.column];
    if (cursor.column > 0 && first != '\0') ++(first == ' ' ? row.spaces : row.tight);
    std::optional<std::string> cell;
    if (dialect.quotes != false) cell = take_quoted(lines, cursor, dialect.separator, row);
    // Most TSV is written without quoting, so there a lone quote is text.
    if (!cell && first == '"' && dialect.quotes.value_or(dialect.separator != '\t') &&
        row.fault.empty())
      row.fault = fmt::format("a quote is not closed; {}", kQuoteFix);
    row.quoted.push_back(cell.has_value());
    if (!cell) {
      const std::size_t end = std::min(line.find(dialect.separator, cursor.column), line.size());
      cell = line.substr(cursor.column, end - cursor.column);
      cursor.column = end;
    }
    row.cells.push_back(std::move(*cell));
    if (row.width() > kMaxColumns)
      row.fault = fmt::format("passes the limit of {} columns; check `separator`", kMaxColumns);
  } while (row.fault.empty() && cursor.column++ < lines.peek(cursor.line)->size());
  row.line_count = cursor.line - ahead + 1;
  return row;
}

/// Two stray quotes make one cell of all the rows between them.
bool could_be_rows(LineReader& lines, std::size_t ahead, const TableRow& row, char separator) {
  // A cell of prose has spaces after its commas, and one column of CSV has no separator that would
  // show its rows.
  if (separator != '\t' && row.width() == 1) return false;
  if (std::ranges::count(row.quoted, true) > 1) return false;
  for (std::size_t line = ahead; line < ahead + row.line_count; ++line) {
    const TableRow plain = split_row(lines, line, {.separator = separator, .quotes = false});
    if (!lines.peek(line)->empty() &&
        (plain.width() != row.width() || (separator != '\t' && plain.spaces > row.spaces)))
      return false;
  }
  return true;
}

/// A fence around a table, or the rule under its header.
bool is_markdown(std::string_view line) {
  if (line.starts_with("```")) return trim(line).find_first_of(" \t,;|") == line.npos;
  return line.find_first_not_of("|-: ") == line.npos && line.find("--") != line.npos &&
         line.find('|') != line.npos;
}

}  // namespace

TableRow peek_row(LineReader& lines, std::size_t ahead, Dialect dialect, std::size_t width) {
  TableRow row = split_row(lines, ahead, dialect);
  if (row.line_count > 1 && !dialect.quotes && row.fault.empty()) {
    const TableRow plain = split_row(lines, ahead, {dialect.separator, false});
    if (dialect.separator == '\t' && row.width() != width && plain.width() == width) {
      row = plain;
    } else if (could_be_rows(lines, ahead, row, dialect.separator)) {
      row.fault = fmt::format(
          "these {} lines could be as many rows, or one with a quoted cell that spans them; give "
          "`quotes=false` for the first, or `quotes=true` for the second",
          row.line_count);
    }
  }
  // A lone "" is how a table of one column tells an empty cell from a blank line.
  const bool is_lone_quoted = row.width() == 1 && row.quoted[0];
  if (is_markdown(*lines.peek(ahead)) ||
      (!is_lone_quoted && std::ranges::all_of(row.cells, &std::string_view::empty, trim)))
    row.cells.clear();
  while (!row.cells.empty() && row.lacks(row.cells.size() - 1)) row.cells.pop_back();
  return row;
}

}  // namespace imf
