// Writing one cell of a table.
#pragma once

#include "records/sheet.hpp"
#include "records/table_row.hpp"

namespace imf {

/// Quotes a text if it needs that, and keeps a spreadsheet from running it as a formula. Without
/// quotes, what would break the row is spelled as `\t` or `\n`, or else refused.
Sheet::Speller cell_speller(Dialect dialect, const std::string& file, Notes& notes);

}  // namespace imf
