// Splitting one row of CSV or TSV.
#pragma once

#include <string>
#include <vector>

#include "records/line_reader.hpp"

namespace imf {

struct Dialect {
  char separator = '\t';
  bool quotes = true;
};

struct TableRow {
  std::vector<std::string> cells;  ///< Without the empty ones at the end. None, if all are blank.
  std::vector<bool> quoted;        ///< With the empty ones.
  std::size_t line_count = 1;      ///< A quoted cell may hold line ends.
  bool is_broken = false;          ///< A quote never closes, or text follows the closing one.
  bool could_be_rows = false;      ///< It has several lines, and each is as wide as the table.
  /// If a quote that is taken as text could as well open a cell: the lines of the row with that
  /// cell.
  std::size_t rival_line_count = 0;

  /// One more than its separators.
  [[nodiscard]] std::size_t width() const { return quoted.size(); }
  /// Nothing is there, not even "".
  [[nodiscard]] bool lacks(std::size_t column) const {
    return column >= cells.size() || (cells[column].empty() && !quoted[column]);
  }
};

/// The row that starts `ahead` lines on, which must exist. It consumes nothing. `width` is that
/// of the table's other rows, which tells a stray quote in TSV from one that opens a cell.
TableRow peek_row(LineReader& lines, std::size_t ahead, Dialect dialect, std::size_t width);

}  // namespace imf
