// Splitting one row of CSV or TSV.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "records/line_reader.hpp"

namespace imf {

struct Dialect {
  char separator = '\t';
  /// Whether quotes are CSV quoting. If empty, they are, unless they could equally be text.
  std::optional<bool> quotes;
};

struct TableRow {
  std::vector<std::string> cells;  ///< Without the empty ones at the end. None, if all are blank.
  std::vector<bool> quoted;        ///< One for each cell, including the empty ones.
  std::size_t line_count = 1;      ///< A quoted cell may hold line ends.
  std::size_t spaces = 0;          ///< The separators that a space follows.
  std::size_t tight = 0;           ///< The separators that other text follows.
  std::string fault;               ///< Why it cannot be read, with the fix.

  /// One more than its separators.
  [[nodiscard]] std::size_t width() const { return quoted.size(); }
  [[nodiscard]] bool is_padded() const { return spaces > 0 && tight == 0; }
  [[nodiscard]] bool has_quotes() const { return quoted != std::vector<bool>(width()); }
  /// Whether the cell is missing, or is blank and unquoted. A quoted "" counts as present.
  [[nodiscard]] bool lacks(std::size_t column) const {
    return column >= cells.size() || (trim(cells[column]).empty() && !quoted[column]);
  }
};

/// Returns the row that starts `ahead` lines on, which must exist. It consumes nothing. `width` is
/// that of the table's other rows, which tells a stray quote from one that opens a cell.
TableRow peek_row(LineReader& lines, std::size_t ahead, Dialect dialect, std::size_t width);

}  // namespace imf
