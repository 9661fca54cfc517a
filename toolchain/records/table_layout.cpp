#include "records/table_layout.hpp"

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

constexpr std::size_t kSampleLines = 100, kSampleBytes = 1 << 20;

/// The first rows that are not blank, as one separator splits them.
struct Reading : TableLayout {
  std::vector<std::size_t> aheads;  ///< The number of lines before each row.
  std::size_t agreeing = 0;         ///< The rows that have the commonest width of two or more.
  std::size_t header = 0;           ///< Its index, if there is one.

  [[nodiscard]] bool follows_blank(std::size_t row) const {
    return row > 0 && aheads[row] > aheads[row - 1] + rows[row - 1].line_count;
  }
  [[nodiscard]] bool is_comment(std::size_t row) const { return rows[row].cells[0][0] == '#'; }
  /// A tab outranks a header, since prose seldom holds a tab, but may well hold a comma and a usual
  /// column name.
  [[nodiscard]] auto rank() const {
    return std::tuple(agreeing, dialect.separator == '\t', has_header);
  }
};

bool are_titles_above(const Reading& reading, std::size_t row, bool is_named) {
  const std::size_t columns = reading.rows[row].cells.size();
  std::size_t as_full = 0;
  for (std::size_t above = 0; above < row; ++above) {
    const Keys& cells = reading.rows[above].cells;
    if (!reading.is_comment(above) && cells.size() - std::ranges::count(cells, "") >= columns)
      ++as_full;
  }
  // In a list of words, a usual column name may be just another word.
  const int signs = (as_full == 1 ? 1 : 0) + (reading.follows_blank(row) ? 1 : 0);
  return as_full == 0 || (columns == 1 && signs >= (is_named ? 1 : 2));
}

void find_header(Reading& reading, const Fields& fields) {
  for (std::size_t i = 0; i < reading.rows.size() && !reading.has_header; ++i) {
    const Keys& cells = reading.rows[i].cells;
    const bool has_input = fields.input.find(cells).has_value();
    const bool has_target = fields.target.find(cells).has_value();
    const bool is_named =
        (has_input && fields.input.is_named()) || (has_target && fields.target.is_named());
    const bool is_sure = is_named || (has_input && has_target);
    const bool is_title = cells.size() == 1 && reading.width > 1 && i + 1 < reading.rows.size() &&
                          reading.rows[i + 1].cells.size() > 1;
    reading.header = i;
    reading.has_header =
        !is_title && (is_sure || ((has_input || has_target) && !fields.are_lexicon &&
                                  are_titles_above(reading, i, false)));
  }
}

Reading read_sample(const RecordSource& source, char separator, bool is_split,
                    std::size_t most_lines = kSampleLines) {
  Reading reading;
  reading.dialect = {separator, source.layout.quotes};
  for (std::size_t ahead = 0, bytes = 0, width = 0;
       ahead < most_lines && bytes < kSampleBytes && source.lines.peek(ahead) != nullptr;) {
    TableRow row = peek_row(source.lines, ahead, reading.dialect, width);
    bytes += source.lines.peek(ahead)->size();
    const std::size_t start = std::exchange(ahead, ahead + row.line_count);
    if (row.cells.empty() && row.fault.empty()) continue;
    row.cells.resize(std::max<std::size_t>(row.cells.size(), 1));
    width = row.width();
    reading.aheads.push_back(start);
    reading.rows.push_back(std::move(row));
  }
  for (const TableRow& row : reading.rows) {
    const std::size_t count = std::ranges::count(reading.rows, row.width(), &TableRow::width);
    if (is_split && row.width() > 1 && count > reading.agreeing)
      std::tie(reading.agreeing, reading.width) = std::pair(count, row.width());
  }
  if (source.layout.header) find_header(reading, source.fields);
  return reading;
}

/// Whether the rows form a table, and not one column whose cells happen to hold the separator.
bool makes_table(const Reading& reading) {
  if (reading.has_header && reading.rows[reading.header].width() > 1 &&
      (reading.header == 0 ||
       reading.agreeing >= std::max<std::size_t>(2, reading.rows.size() - reading.header)))
    return true;
  return reading.agreeing > 0 && 2 * reading.agreeing >= reading.rows.size();
}

/// Returns the possible separators, the likeliest first.
std::string separators_of(const RecordSource& source) {
  std::string separators = source.extension == ".csv" ? ",\t;|" : "\t,;|";
  if (source.extension == ".tsv" && source.fields.are_predictions) separators.resize(1);
  for (const char parting : source.layout.target_separator) {
    if (parting != separators[0]) std::erase(separators, parting);
  }
  if (const std::string* first = source.lines.peek();
      first != nullptr && first->starts_with("sep=") && first->size() == 5)
    separators = source.lines.next()->substr(4);  // Excel's way to name it.
  const std::string& given = source.layout.separator;
  if (given == "tab" || given == "\\t") return "\t";
  if (given.size() > 1 || !is_utf8(given) || given.find_first_of("\"\r\n") == 0)
    throw UsageError("`separator` must be 'tab', or one ASCII character other than a quote");
  return given.empty() ? separators : given;
}

Reading best_reading(const RecordSource& source) {
  const std::string separators = separators_of(source);
  Reading whole = read_sample(source, separators[0], false);
  if (whole.has_header && whole.header == 0 && whole.rows[0].width() == 1 &&
      (whole.rows.size() == 1 || !whole.follows_blank(1)))
    return whole;
  std::vector<Reading> tables;
  for (const char separator : separators) {
    if (Reading reading = read_sample(source, separator, true); makes_table(reading))
      tables.push_back(std::move(reading));
  }
  if (tables.empty()) return whole;
  std::ranges::stable_sort(tables, std::greater(), &Reading::rank);
  if (tables.size() > 1 && tables[0].rank() == tables[1].rank()) {
    refuse(source.lines.name(),
           "could be split at '{}', into {}, or at '{}', into {}; choose with `separator`",
           tables[0].dialect.separator, quoted_list(tables[0].rows.back().cells),
           tables[1].dialect.separator, quoted_list(tables[1].rows.back().cells));
  }
  return std::move(tables[0]);
}

/// Without a header, a lone cell could also be a row that lacks its other cells. It is a title
/// only when it starts with '#', or when a blank line sets it off from the rows.
std::size_t count_titles(const Reading& reading) {
  std::size_t count = 0;
  for (std::size_t i = 0; i + 1 < reading.rows.size() && reading.rows[i].cells.size() == 1; ++i) {
    if (reading.follows_blank(i + 1) || (count == i && reading.is_comment(i))) count = i + 1;
  }
  return count;
}

}  // namespace

TableLayout find_table_layout(const RecordSource& source) {
  Reading reading = best_reading(source);
  if (reading.rows.empty()) return reading;
  std::size_t first = 0;
  if (reading.has_header) {
    first = reading.header;
    reading.width = reading.rows[first].width();
    reading.has_names = true;
    if (!are_titles_above(reading, first, true)) {
      refuse(source.lines.name(),
             "line {} looks like the header, but the lines above it, such as {}, could be rows; "
             "remove them, or read every line as a row with `header=false`",
             source.lines.number() + reading.aheads[first] + 1, quoted_list(reading.rows[0].cells));
    }
  } else if (source.layout.header) {
    if (reading.width > 1) first = count_titles(reading);
    Keys numbers(reading.rows[first].lacks(0) ? 1 : 0);  // An index has no name.
    for (int i = 0; numbers.size() < reading.width; ++i) numbers.push_back(std::to_string(i));
    reading.has_header = reading.rows[first].cells == numbers &&
                         std::ranges::any_of(reading.rows.back().cells, has_letter);
  }
  reading.title_lines = reading.aheads[first];
  reading.rows.erase(reading.rows.begin(), reading.rows.begin() + first);
  const std::size_t padded = std::ranges::count_if(reading.rows, &TableRow::is_padded);
  const std::size_t headers = reading.has_header ? 1 : 0;
  reading.is_padded = (reading.has_header && reading.rows[0].is_padded()) ||
                      2 * padded > reading.rows.size() - headers;
  return reading;
}

DataFormat lines_or_table(const RecordSource& source) {
  const Fields& fields = source.fields;
  const bool expects_cells = source.sheet ? source.sheet->has_column() : fields.are_predictions;
  const std::string* line = source.lines.peek();
  // An open quote would hold a pipe's answer up until the next line.
  if (source.is_live && line && std::ranges::count(*line, '"') % 2 == 1) return DataFormat::lines;
  for (const char separator : std::string_view("\t,;|")) {
    const Reading first_line = read_sample(source, separator, true, 1);
    const bool may_wait = !source.is_live || (makes_table(first_line) && first_line.has_header);
    const Reading reading = may_wait ? read_sample(source, separator, true) : first_line;
    if (!makes_table(reading)) continue;
    const std::size_t first = reading.has_header ? reading.header : count_titles(reading);
    const auto rows = std::span(reading.rows).subspan(first);
    const bool is_even = reading.agreeing >= rows.size();
    const bool has_prose =
        (separator == ',' || separator == ';') && std::ranges::any_of(rows, &TableRow::is_padded);
    const bool has_header = reading.has_header && rows[0].width() > 1 &&
                            2 * reading.agreeing > rows.size() &&
                            (!has_prose || (first == 0 && fields.target.find(rows[0].cells)));
    // More lines above a header could be a document's prose. And indented lines have a tab too.
    const bool has_tabs =
        separator == '\t' && is_even && !rows.back().lacks(0) && rows.back().cells.size() > 1;
    if ((fields.with_targets && (reading.has_header || is_even || !has_prose)) ||
        (has_header && first <= (separator == '|' ? 0 : 2)) || (has_tabs && expects_cells))
      return DataFormat::table;
    if (!has_header && !has_tabs) continue;
    refuse(source.lines.name(),
           "its lines could be inputs, or rows with the cells {}; choose with `format=lines` or "
           "`format=table`",
           quoted_list(rows[0].cells));
  }
  return DataFormat::lines;
}

}  // namespace imf
