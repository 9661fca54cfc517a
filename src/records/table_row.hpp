// Splitting one row of CSV or TSV.
#pragma once

#include <string>
#include <vector>

#include "records/line_reader.hpp"

namespace imf {

struct TableRow {
  std::vector<std::string> cells;  ///< Without the empty ones at the end.
  std::vector<bool> quoted;
  std::size_t line_count = 1;  ///< A quoted cell may hold line ends.
  bool is_broken = false;      ///< A quote never closes, or text follows the closing one.

  /// Nothing is there, not even "".
  [[nodiscard]] bool lacks(std::size_t column) const {
    return column >= cells.size() || (cells[column].empty() && !quoted[column]);
  }
};

/// The row that starts `ahead` lines on, which must exist. It consumes nothing.
TableRow peek_row(LineReader& lines, std::size_t ahead, char separator);

}  // namespace imf
