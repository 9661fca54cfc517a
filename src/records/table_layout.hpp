// Finding a table's separator, its header and its titles from its first rows.
#pragma once

#include "records/record_reader.hpp"
#include "records/table_row.hpp"

namespace imf {

struct TableLayout {
  Dialect dialect;
  std::size_t title_lines = 0;  ///< Before the header, or before the first row if there is none.
  TableRow header;              ///< Without cells, if there is none.
  std::size_t columns = 1;      ///< No row may have text beyond these.
  std::size_t width = 1;        ///< The same, with empty columns at the end.
  std::optional<std::size_t> answered_column;  ///< Among predictions, that of their inputs.
};

/// Sets the positions of `source`'s fields, and notes each guess. It consumes only a "sep=" line.
TableLayout find_table_layout(RecordSource& source);

}  // namespace imf
