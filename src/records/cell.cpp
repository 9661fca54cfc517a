#include "records/cell.hpp"

#include <algorithm>
#include <array>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

bool looks_like_formula(std::string_view text) {
  // East Asian spreadsheets take the full-width signs too.
  constexpr std::array kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return text.starts_with('\t') || text.starts_with('\r') ||
         std::ranges::any_of(kSigns,
                             [&](const char* sign) { return trim(text).starts_with(sign); });
}

bool needs_quotes(std::string_view text, char separator) {
  // A spreadsheet splits CSV at its locale's separator, whatever the file's is. Many readers of TSV
  // know no quotes, so there they are kept to the least.
  const std::string_view special = separator == '\t' ? "\t\r\n" : "\t\r\n\",;";
  return text.starts_with('"') || text.find_first_of(special) != std::string_view::npos ||
         text.find(separator) != std::string_view::npos;
}

std::string in_quotes(std::string_view text) {
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string without_breaks(std::string_view text) {
  std::string cell;
  for (const char c : text)
    cell += c == '\n' ? "\\n" : c == '\r' ? "\\r" : c == '\t' ? "\\t" : std::string(1, c);
  return cell;
}

}  // namespace

Sheet::Speller cell_speller(Dialect dialect, const std::string& file, Notes& notes) {
  return [dialect, file, &notes](std::string_view answer, std::size_t line) {
    std::string text(answer);
    if (looks_like_formula(text)) {
      text.insert(0, "'");
      notes.add("formula", fmt::format("line {}: the new cell starts as a formula does, so a ' is "
                                       "put before it to keep it text",
                                       line));
    }
    if (dialect.quotes) return needs_quotes(text, dialect.separator) ? in_quotes(text) : text;
    text = without_breaks(text);
    if (text.find(dialect.separator) == std::string::npos) return text;
    refuse(file,
           "line {}: the new cell holds the separator, and needs quotes; leave out `quotes=false`",
           line);
  };
}

}  // namespace imf
