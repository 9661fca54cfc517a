// An answer as a cell of a table or as a line, and back.
#pragma once

#include "records/sheet.hpp"
#include "records/table_row.hpp"

namespace imf {

/// Returns a function that quotes a text where needed, and keeps a spreadsheet from running it as a
/// formula. In a dialect without quotes, what would break the row is escaped as `\t` or `\n`, or
/// else refused.
Sheet::Speller cell_speller(Dialect dialect, const std::string& file);

bool has_line_end(std::string_view text);
/// A cell without the ' that keeps a spreadsheet from running it.
std::string_view without_guard(std::string_view cell);
/// Undoes `on_one_line`, for a line whose line ends and backslashes were spelled out.
std::string from_one_line(std::string_view line);

}  // namespace imf
