// A table's separator, its header, its titles and the columns to read, as its first rows show them.
#pragma once

#include "records/record_reader.hpp"
#include "records/table_row.hpp"

namespace imf {

struct TableLayout {
  Dialect dialect;
  std::size_t width = 1;
  std::size_t title_lines = 0;  ///< Before the header, or before the first row if there is none.
  bool has_header = false;
  bool is_padded = false;      ///< A space follows each separator.
  bool has_names = false;      ///< False for the header 0,1, which pandas gives unnamed columns.
  std::vector<TableRow> rows;  ///< The first few that are not blank, from the header on.
};

struct TableColumns {
  /// Among predictions, `target` is the column of the inputs that they answer.
  std::optional<std::size_t> input{}, target{}, prefix{};
  std::vector<Rival> rivals{};
};

/// Throws if another layout would fit equally well. It consumes only a "sep=" line.
TableLayout find_table_layout(const RecordSource& source);
/// Throws if other columns would fit equally well. The result refers to `source`'s fields.
TableColumns find_table_columns(const RecordSource& source, const TableLayout& table);

/// Chooses the format of a file whose name does not show it. A live pipe is judged by its first
/// line.
DataFormat lines_or_table(const RecordSource& source);

}  // namespace imf
