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
  /// Whether quotes are those of CSV. Empty: they are, unless they could as well be text.
  std::optional<bool> quotes;
};

struct TableRow {
  std::vector<std::string> cells;  ///< Without the empty ones at the end. None, if all are blank.
  std::vector<bool> quoted;        ///< With the empty ones.
  std::size_t line_count = 1;      ///< A quoted cell may hold line ends.
  std::size_t spaces = 0;          ///< The separators that a space follows.
  std::size_t tight = 0;           ///< Those that other text follows.
  std::string fault;               ///< Why it cannot be read, with the fix.

  /// One more than its separators.
  [[nodiscard]] std::size_t width() const { return quoted.size(); }
  [[nodiscard]] bool is_padded() const { return spaces > 0 && tight == 0; }
  [[nodiscard]] bool has_quotes() const { return quoted != std::vector<bool>(width()); }
  /// Nothing is there, not even "", unless it is spaces.
  [[nodiscard]] bool lacks(std::size_t column) const {
    return column >= cells.size() || (trim(cells[column]).empty() && !quoted[column]);
  }
};

/// The row that starts `ahead` lines on, which must exist. It consumes nothing. `width` is that
/// of the table's other rows, which tells a stray quote from one that opens a cell.
TableRow peek_row(LineReader& lines, std::size_t ahead, Dialect dialect, std::size_t width);

}  // namespace imf
