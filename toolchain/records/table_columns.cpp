// Which of a table's columns are read.
#include <algorithm>

#include "base/errors.hpp"
#include "records/table_layout.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

/// What a cell may be written in, as bits.
constexpr unsigned kLatin = 1, kOtherScript = 2, kVowelMarks = 4, kNoLetters = 8;

unsigned traits_of(std::string_view cell) {
  unsigned traits = 0;
  for (const char32_t point : code_points(cell)) {
    if (is_letter(point)) traits |= script_of(point) == "Latn" ? kLatin : kOtherScript;
    if (is_combining_mark(point) && is_between(point, 0x590, 0x74f)) traits |= kVowelMarks;
  }
  // Phonetic alphabets borrow Greek letters.
  return (traits & kLatin) != 0 ? kLatin : traits;
}

/// Returns the traits that most of a column's cells with letters have, from the row `first` on.
unsigned usual_traits(const TableLayout& table, std::size_t column, std::size_t first) {
  unsigned usual = table.rows.size() > first + 1 ? kNoLetters : 0;
  for (const unsigned trait : {kLatin, kOtherScript, kVowelMarks}) {
    int lead = 0;
    for (const TableRow& row : std::span(table.rows).subspan(first)) {
      const unsigned traits = row.lacks(column) ? 0 : traits_of(row.cells[column]);
      if (traits != 0) usual &= ~kNoLetters;
      if (traits != 0) lead += (traits & trait) != 0 ? 1 : -1;
    }
    usual |= lead > 0 ? trait : 0;
  }
  return usual;
}

/// Whether the first row holds a common column name, or a cell unlike those below it.
bool may_be_header(const TableLayout& table) {
  constexpr std::string_view kTitles =
      " id en word words name names sentence original native latin roman romanized romanization "
      "transliteration english grapheme graphemes phonemes pronunciation ipa output label "
      "reference ";
  const Keys& cells = table.rows[0].cells;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const unsigned own = traits_of(cells[column]);
    if (kTitles.find(' ' + folded(cells[column]) + ' ') != kTitles.npos ||
        (own != 0 && (usual_traits(table, column, 1) & ~own) != 0))
      return true;
  }
  return false;
}

/// Sentences have a space after each comma too, but the same kind of text on both sides of it.
bool may_be_prose(const RecordSource& source, const TableLayout& table) {
  const bool is_expected = source.extension == ".csv" && source.fields.with_targets;
  return table.is_padded && table.dialect.separator != '\t' && !is_expected &&
         source.layout.separator.empty() && source.fields.input.chosen.empty() &&
         usual_traits(table, 0, 0) == usual_traits(table, 1, 0);
}

void require_no_doubt(const RecordSource& source, const TableLayout& table) {
  const TableRow& first = table.rows[0];
  const auto doubt = [&](std::string_view other, std::string_view fix) {
    refuse(source.lines.name(), "line {}, with {}, could be a row or {}; {}",
           source.lines.number() + table.title_lines + 1, quoted_list(first.cells), other, fix);
  };
  if (table.width > 1 && may_be_prose(source, table))
    doubt("one text", "choose with `separator` or `format=lines`");
  if (!source.layout.header) return;
  if (table.width > 1 && first.cells.size() == 1)
    doubt("a title", "put a blank line after a title, or give `header=false` for a row");
  // In a lexicon, a header is a harmless entry, unless it swaps the columns.
  const bool is_turned =
      source.fields.input.find(first.cells) == 1 && usual_traits(table, 1, 1) > kLatin;
  if (source.fields.are_lexicon ? is_turned : may_be_header(table)) {
    doubt("a header", fmt::format("give its names to {}{}, or give `header=false` for a row",
                                  source.fields.input.option(),
                                  source.fields.with_targets ? " and `target_column`" : ""));
  }
}

/// Whether the column holds codes, such as the same language code in every row, or ids like
/// "utt_7".
bool holds_codes(const TableLayout& table, std::size_t column) {
  const auto is_code = [&](const TableRow& row) {
    const std::string cell = row.lacks(column) ? " " : row.cells[column];
    return cell.find(' ') == cell.npos &&
           (cell == table.rows[0].cells[column] || cell.find_first_of("0123456789") != cell.npos);
  };
  return table.rows.size() > 2 && std::ranges::all_of(table.rows, is_code);
}

TableColumns columns_by_place(const RecordSource& source, const TableLayout& table) {
  const Fields& fields = source.fields;
  TableColumns columns;
  if (fields.input.is_numbered) columns.input = fields.input.position;
  if (fields.target.is_numbered && fields.with_targets) columns.target = fields.target.position;
  if (columns.input && (columns.target || !fields.with_targets)) return columns;
  std::vector<std::size_t> texts;
  for (std::size_t column = 0; column < table.width; ++column) {
    const auto has_text = [&](const TableRow& row) {
      return !row.lacks(column) && has_letter(row.cells[column]);
    };
    if (std::ranges::any_of(table.rows, has_text) && column != columns.input &&
        column != columns.target && !(fields.prefix && fields.prefix->position == column))
      texts.push_back(column);
  }
  const std::size_t most = columns.input || columns.target ? 1 : 2;
  if (fields.may_lack_inputs && !columns.input &&
      (columns.target ? texts.empty() : table.width == 1))
    return {.target = columns.target.value_or(0)};
  if (fields.are_predictions && texts.size() == 2) return {.input = texts[1], .target = texts[0]};
  if (texts.size() > most || (texts.size() == 2 && holds_codes(table, texts[0])) ||
      (texts.size() < most && fields.may_lack_inputs)) {
    refuse(source.lines.name(),
           "has {} columns, as in {}, and no header that names the {}; choose with {}{}, by name "
           "or number",
           table.width, quoted_list(table.rows.back().cells), fields.input.role,
           fields.input.option(), fields.with_targets ? " and `target_column`" : "");
  }
  if (texts.size() < (fields.with_targets ? most : 1)) texts = {0, 1};
  if (!columns.input) columns.input = texts.front();
  if (!columns.target && fields.with_targets) columns.target = texts.back();
  return columns;
}

}  // namespace

TableColumns find_table_columns(const RecordSource& source, const TableLayout& table) {
  const Fields& fields = source.fields;
  if (table.rows.empty()) return {};
  const std::string& file = source.lines.name();
  const Keys& first = table.rows[0].cells;
  const auto place_of = [&](const Field& field) {
    if (field.is_named() && !source.layout.header)
      throw UsageError(fmt::format("with `header=false`, {} must be a number", field.option()));
    const std::optional<std::size_t> place = field.is_numbered ? field.position
                                             : table.has_names ? field.find(first)
                                                               : std::nullopt;
    if (place.value_or(SIZE_MAX) < table.width) return *place;
    refuse(file, "has no column {}{}", field.wanted(first),
           field.chosen.empty() ? ", or give `header=false` if those are a row" : "");
  };
  TableColumns columns;
  if (!table.has_names) {
    if (!fields.input.chosen.empty()) place_of(fields.input);
    if (!fields.target.chosen.empty()) place_of(fields.target);
    columns = columns_by_place(source, table);
    if (!table.has_header) require_no_doubt(source, table);
  } else if (columns.target = fields.lone_target(first); !columns.target) {
    columns.input = place_of(fields.input);
    if (fields.with_targets) columns.target = place_of(fields.target);
    if (fields.are_predictions) columns.target = fields.target.find(first);
  }
  if (table.has_names) columns.rivals = fields.rivals(first);
  fields.require_apart(fields.with_targets && columns.input == columns.target, fields.target, file);
  if (!fields.prefix) return columns;
  columns.prefix = place_of(*fields.prefix);
  fields.require_apart(columns.prefix == columns.input, *fields.prefix, file);
  return columns;
}

}  // namespace imf
