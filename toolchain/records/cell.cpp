#include "records/cell.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "front_end/output.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr std::string_view kCodes = "\n\r\t\\", kLetters = "nrt\\";

bool starts_as_formula(std::string_view text) {
  // East Asian spreadsheets take the full-width signs too.
  constexpr std::array kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return text.starts_with('\t') || text.starts_with('\r') ||
         std::ranges::any_of(kSigns,
                             [&](const char* sign) { return trim(text).starts_with(sign); });
}

/// Puts a ' before a text that would run as a formula. A suffix such as "-ov" needs none, since it
/// names no cell and calls no function, and nor does a negative number.
std::string guarded(std::string_view text) {
  const auto is_of_word = [](char32_t point) {
    return is_letter(point) || is_combining_mark(point) || is_one_of(point, U"- '’");
  };
  const bool is_harmless =
      text.starts_with('-') &&
      (end_of_run(text, 1, is_of_word) == text.size() || is_digits(text.substr(1)));
  return (starts_as_formula(text) && !is_harmless ? "'" : "") + std::string(text);
}

/// Writes a backslash and a letter for each of `codes`.
std::string spelled_out(std::string_view text, std::string_view codes) {
  std::string spelled;
  for (const char c : text) {
    if (codes.find(c) != std::string_view::npos) spelled += '\\';
    spelled += codes.find(c) != std::string_view::npos ? kLetters[kCodes.find(c)] : c;
  }
  return spelled;
}

}  // namespace

bool has_line_end(std::string_view text) { return text.find_first_of("\n\r") != text.npos; }

std::string on_one_line(std::string_view input, std::string_view answer) {
  return spelled_out(answer, has_line_end(input) || has_line_end(answer) ? "\n\r\\" : "");
}

std::string as_cell(std::string_view answer, char separator) {
  // A spreadsheet splits CSV at its locale's separator, whatever the file's is. Many TSV readers do
  // not understand quotes, so TSV is quoted as little as possible.
  const std::string special = separator + std::string(separator == '\t' ? "\r\n" : "\t\r\n\",;");
  std::string text = guarded(answer);
  if (!text.starts_with('"') && text.find_first_of(special) == std::string::npos) return text;
  return (std::ostringstream() << std::quoted(text, '"', '"')).str();
}

std::string from_one_line(std::string_view line) {
  std::string answer;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool is_spelled = line[at] == '\\' && line.substr(at + 1, 1).find_first_of("nr\\") == 0;
    answer += is_spelled ? kCodes[kLetters.find(line[++at])] : line[at];
  }
  return answer;
}

std::string_view without_guard(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && starts_as_formula(cell.substr(1)) ? 1 : 0);
}

Sheet::Speller cell_speller(Dialect dialect, const std::string& file) {
  return [dialect, file](std::string_view answer, std::size_t line) {
    if (dialect.quotes != false) return as_cell(answer, dialect.separator);
    std::string text = spelled_out(guarded(answer), "\n\r\t");
    if (text.find(dialect.separator) == std::string::npos) return text;
    refuse(file,
           "line {}: the new cell holds the separator, and needs quotes; leave out `quotes=false`",
           line);
  };
}

}  // namespace imf
