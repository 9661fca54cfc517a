// Which of a table's columns are read.
#include <algorithm>
#include <array>

#include "records/table_layout.hpp"
#include "support/errors.hpp"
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
  return (traits & kLatin) != 0 ? kLatin : traits == 0 ? kNoLetters : traits;
}

/// Those that all of a column's cells share, from the row `first` on. None, if it has no cells.
unsigned shared_traits(const TableLayout& table, std::size_t column, std::size_t first) {
  std::optional<unsigned> shared;
  for (const TableRow& row : std::span(table.rows).subspan(first)) {
    if (!row.lacks(column)) shared = shared.value_or(~0U) & traits_of(row.cells[column]);
  }
  return shared.value_or(0);
}

/// It holds a word that people name columns with, or a cell unlike all those below it.
bool may_be_header(const TableLayout& table) {
  constexpr auto kTitles = std::to_array<std::string_view>(
      {"id",        "word",         "words",           "name",    "names",
       "sentence",  "original",     "native",          "latin",   "roman",
       "romanized", "romanization", "transliteration", "english", "grapheme",
       "graphemes", "phonemes",     "pronunciation",   "ipa",     "output",
       "label",     "reference"});
  const Keys& cells = table.rows[0].cells;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const unsigned own = traits_of(cells[column]);
    if (std::ranges::count(kTitles, folded(cells[column])) > 0 ||
        (own != kNoLetters && (shared_traits(table, column, 1) & ~own) != 0))
      return true;
  }
  return false;
}

/// Sentences have a space after each comma too, but the same kind of text on both sides of it.
bool may_be_prose(const RecordSource& source, const TableLayout& table) {
  const bool is_expected = source.extension == ".csv" && source.fields.with_targets;
  return table.dialect.is_padded && table.dialect.separator != '\t' && !is_expected &&
         source.layout.separator.empty() && source.fields.input.chosen.empty() &&
         shared_traits(table, 0, 0) == shared_traits(table, 1, 0);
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
  if (!source.fields.are_lexicon && may_be_header(table)) {
    doubt("a header", fmt::format("name its columns with {}{}, or give `header=false` for a row",
                                  source.fields.input.option(),
                                  source.fields.with_targets ? " and `target_column`" : ""));
  }
}

TableColumns columns_by_place(const RecordSource& source, const TableLayout& table) {
  const Fields& fields = source.fields;
  std::vector<std::size_t> texts;
  for (std::size_t column = 0; column < table.width; ++column) {
    const auto has_text = [&](const TableRow& row) {
      return !row.lacks(column) && has_letter(row.cells[column]);
    };
    if (std::ranges::any_of(table.rows, has_text) &&
        !(fields.prefix && fields.prefix->position == column))
      texts.push_back(column);
  }
  TableColumns columns{.input = fields.input.position};
  if (fields.with_targets) columns.target = fields.target.position;
  if (fields.input.is_numbered && (fields.target.is_numbered || !fields.with_targets))
    return columns;
  const bool is_free = fields.input.chosen.empty();
  if (table.width == 1 && fields.may_lack_inputs && is_free) return {.target = 0};
  if (texts.size() == 1 && !fields.with_targets && !fields.are_predictions)
    return {.input = texts[0]};
  // Columns of counts may follow, as they do in Dakshina.
  if (!texts.empty() && texts.back() > 1) {
    refuse(source.lines.name(),
           "has {} columns, as in {}, and no header that names the {}; choose with {}{}, by name "
           "or number",
           table.width, quoted_list(table.rows[0].cells), fields.input.role, fields.input.option(),
           fields.with_targets ? " and `target_column`" : "");
  }
  if (fields.are_predictions && !texts.empty() && texts.back() == 1)
    return {.input = 1, .target = 0};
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
    const std::optional<std::size_t> place = field.is_numbered  ? field.position
                                             : table.has_header ? field.find(first)
                                                                : std::nullopt;
    if (place.value_or(SIZE_MAX) < table.width) return *place;
    refuse(file, "has no column {}{}", field.wanted(first),
           field.chosen.empty() ? ", or give `header=false` if those are a row" : "");
  };
  TableColumns columns;
  if (!table.has_header) {
    for (const Field* field : {&fields.input, &fields.target}) {
      if (!field->chosen.empty()) place_of(*field);
    }
    columns = columns_by_place(source, table);
    require_no_doubt(source, table);
  } else if (columns.target = fields.lone_target(first); !columns.target) {
    columns.input = place_of(fields.input);
    if (fields.with_targets) columns.target = place_of(fields.target);
    if (fields.are_predictions) columns.target = fields.target.find(first);
  }
  if (table.has_header) columns.rivals = fields.rivals(first);
  fields.require_apart(fields.with_targets && columns.input == columns.target, fields.target, file);
  if (!fields.prefix) return columns;
  columns.prefix = place_of(*fields.prefix);
  fields.require_apart(columns.prefix == columns.input, *fields.prefix, file);
  return columns;
}

}  // namespace imf
