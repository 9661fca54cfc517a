#include "records/table_layout.hpp"

#include <algorithm>

#include "support/errors.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

constexpr std::size_t kSampleLines = 20;

char parse_separator(const std::string& given) {
  if (given == "tab" || given == "\\t") return '\t';
  if (given.size() != 1 || !is_utf8(given) || given.find_first_of("\"\r\n") == 0)
    throw UsageError("`separator` must be 'tab', or one ASCII character other than a quote");
  return given[0];
}

std::string separator_name(char separator) {
  switch (separator) {
    case '\t':
      return "tabs";
    case ',':
      return "commas (',')";
    case ';':
      return "semicolons (';')";
    default:
      return fmt::format("'{}'", separator);
  }
}

class LayoutFinder {
 public:
  explicit LayoutFinder(RecordSource& source)
      : source_(source), lines_(source.lines), fields_(source.fields) {
    candidates_ = source.extension == ".csv" ? ",\t;|" : "\t,;|";
    for (const char parting : source.layout.target_separator) {
      if (parting != candidates_[0]) std::erase(candidates_, parting);
    }
    if (const std::string* first = lines_.peek();
        first != nullptr && first->starts_with("sep=") && first->size() == 5) {
      candidates_ = lines_.next()->substr(4);  // Excel's way to name it.
    }
    if (!source.layout.separator.empty()) candidates_ = parse_separator(source.layout.separator);
    layout_.dialect = {.separator = candidates_[0], .quotes = source.layout.quotes};
  }

  TableLayout find() && {
    if (!source_.layout.header || !find_header()) settle_without_header();
    fields_.require_apart(fields_.input.position == fields_.target.position, lines_.name());
    for (const Field* field : needed_fields()) {
      if (field->chosen.empty() || field->position < layout_.width || is_empty()) continue;
      refuse(lines_.name(), "has no column {}", field->wanted());
    }
    note_titles();
    return std::move(layout_);
  }

 private:
  struct Sampled {
    std::size_t ahead;  ///< The number of lines before it.
    TableRow row;
  };

  /// How well a separator splits the first rows.
  struct Fit {
    char separator = 0;
    std::size_t title_lines = 0, columns = 1, width = 1;
    std::ptrdiff_t titles = 0, rows = 0, agreeing = 0;
  };

  [[nodiscard]] std::vector<Field*> needed_fields() const {
    if (fields_.with_targets) return {&fields_.input, &fields_.target};
    return {&fields_.input};
  }

  [[nodiscard]] std::string column_options() const {
    return fields_.with_targets ? "`input_column` and `target_column`" : "`input_column`";
  }

  [[nodiscard]] std::size_t line_at(std::size_t ahead) const { return lines_.number() + ahead + 1; }
  [[nodiscard]] bool is_empty() const { return lines_.peek() == nullptr; }

  [[nodiscard]] bool is_blank(std::size_t ahead) const {
    return lines_.peek(ahead)->find_first_not_of(" \t,;|") == std::string::npos;
  }

  [[nodiscard]] std::vector<Sampled> sample(char separator) const {
    std::vector<Sampled> rows;
    for (std::size_t ahead = 0; ahead < kSampleLines && lines_.peek(ahead) != nullptr;) {
      const std::size_t width = rows.empty() ? 0 : rows.back().row.width();
      rows.push_back({ahead, peek_row(lines_, ahead, {separator, layout_.dialect.quotes}, width)});
      ahead += rows.back().row.line_count;
    }
    return rows;
  }

  bool find_header() {
    for (const char separator : candidates_) {
      std::size_t titles = 0;
      bool is_after_data = false;
      for (const auto& [ahead, row] : sample(separator)) {
        const auto input = fields_.input.find(row.cells), target = fields_.target.find(row.cells);
        const bool is_sure = (input && target) || (input && fields_.input.is_named()) ||
                             (target && fields_.target.is_named());
        // One usual name may just be a word of a list, the more so after other words.
        const auto name = fields_.input.is_numbered() ? target : input;
        const bool is_set_off = ahead == 0 || (titles <= 1 && is_blank(ahead - 1));
        const bool is_likely =
            name && !fields_.are_lexicon && !is_after_data && (row.cells.size() > 1 || is_set_off);
        if (is_sure || is_likely) {
          if (!is_sure) note_header(ahead, row.cells[*name]);
          use_header(separator, ahead, row);
          return true;
        }
        is_after_data |= row.cells.size() > 1;
        titles += row.cells.empty() || row.cells[0].starts_with('#') ? 0 : 1;
      }
    }
    return false;
  }

  void use_header(char separator, std::size_t ahead, const TableRow& row) {
    layout_.dialect.separator = separator;
    layout_.title_lines = ahead;
    layout_.header = row;
    layout_.columns = layout_.width = row.width();
    const std::size_t line = line_at(ahead);
    for (Field* field : needed_fields()) {
      if (field->is_numbered()) continue;
      const std::optional<std::size_t> position = field->find(row.cells);
      if (!position) {
        refuse(lines_.name(),
               "line {}: the header has no column {}, or give `header=false` if this line is a row",
               line, field->wanted());
      }
      field->position = *position;
      const std::string& title = row.cells[*position];
      if (title.starts_with(' ')) {
        source_.notes.add_once("space", fmt::format("line {}: a space follows the separator; such "
                                                    "spaces in the rows count as text",
                                                    line));
      }
      if (std::ranges::count(row.cells, folded(title), folded) > 1) {
        refuse(lines_.name(),
               "line {}: the header has two columns '{}'; rename one, or give {} a number", line,
               excerpt(title), field->option());
      }
    }
    if (fields_.are_predictions) layout_.answered_column = fields_.target.find(row.cells);
    fields_.note_rivals(row.cells, line, source_.notes);
    for (const char other : candidates_) {
      const TableRow split = peek_row(lines_, ahead, {other, layout_.dialect.quotes}, 0);
      if (other == separator || split.cells.size() < 2 || !fields_.input.find(split.cells))
        continue;
      source_.notes.add_once(
          "separator",
          fmt::format("rows are split at {}, though {} would do too; settle it with `separator`",
                      separator_name(separator), separator_name(other)));
    }
  }

  void note_header(std::size_t ahead, const std::string& name) const {
    source_.notes.add_once(
        "header",
        fmt::format("line {} is taken as the header, since it holds '{}'; confirm that by "
                    "naming the column with {}, or read it as a row with `header=false`",
                    line_at(ahead), excerpt(name), column_options()));
  }

  void note_titles() const {
    std::size_t first = 0, end = layout_.title_lines;
    while (first < end && is_blank(first)) ++first;
    while (first < end && is_blank(end - 1)) --end;
    if (first == end) return;
    source_.notes.add_once(
        "titles",
        fmt::format("{} {} taken as a title, and not read; `header=false` reads every row",
                    line_range(line_at(first), line_at(end - 1)), end - first > 1 ? "are" : "is"));
  }

  // Without a header, a lone cell could also be a row that lacks its target. It counts as a title
  // only when it starts with '#', or when a blank line sets it off from the rows.
  [[nodiscard]] std::size_t count_title_lines(const std::vector<Sampled>& rows) const {
    std::size_t count = 0;
    for (const auto& [ahead, row] : rows) {
      if (row.cells.size() > 1 || !source_.layout.header) break;
      if (row.cells.empty() || (count == ahead && row.cells[0].starts_with('#')))
        count = ahead + row.line_count;
    }
    return count;
  }

  [[nodiscard]] Fit fit_of(char separator) const {
    const std::vector<Sampled> rows = sample(separator);
    Fit fit{.separator = separator, .title_lines = count_title_lines(rows)};
    std::vector<std::size_t> counts;
    for (const auto& [ahead, row] : rows) {
      fit.titles += !row.cells.empty() && ahead < fit.title_lines ? 1 : 0;
      if (row.cells.empty() || ahead < fit.title_lines) continue;
      counts.push_back(
          row.is_broken ? 1 : std::max(row.cells.size(), std::min<std::size_t>(row.width(), 2)));
      fit.width = std::max(fit.width, row.width());
    }
    fit.rows = std::ssize(counts);
    for (const std::size_t count : counts) {
      if (count < 2 || std::ranges::count(counts, count) <= fit.agreeing) continue;
      fit.agreeing = std::ranges::count(counts, count);
      fit.columns = count;
    }
    return fit;
  }

  /// Inputs alone may be one column in which some rows happen to hold a separator.
  [[nodiscard]] bool makes_table(const Fit& fit) const {
    if (fit.agreeing == 0) return false;
    if (fields_.with_targets || candidates_.size() == 1) return true;
    const bool is_expected = fit.separator == '\t' || source_.extension == ".csv";
    return 2 * fit.agreeing > fit.titles + fit.rows && (is_expected || fit.agreeing == fit.rows);
  }

  void choose_separator() {
    std::vector<Fit> fits;
    for (const char separator : candidates_) {
      if (const Fit fit = fit_of(separator); makes_table(fit)) fits.push_back(fit);
    }
    if (fits.empty()) return;
    std::ranges::stable_sort(fits, std::greater(), &Fit::agreeing);
    const Fit& best = fits[0];
    layout_.dialect.separator = best.separator;
    layout_.title_lines = best.title_lines;
    layout_.columns = best.columns;
    layout_.width = best.width;
    const bool has_rival = fits.size() > 1 && 2 * fits[1].agreeing > best.agreeing;
    // Text seldom holds a tab, and a pair must be split somewhere.
    if (candidates_.size() == 1 || best.separator == '\t' || (fields_.with_targets && !has_rival))
      return;
    source_.notes.add_once(
        "separator",
        fmt::format(
            "rows are split at {}{}; settle it with `separator`{}", separator_name(best.separator),
            has_rival ? ", though " + separator_name(fits[1].separator) + " would do too" : "",
            fields_.with_targets ? "" : ", or read whole lines with `format=lines`"));
  }

  void settle_without_header() {
    for (const Field* field : needed_fields()) {
      if (!field->is_named()) continue;
      if (!source_.layout.header)
        throw UsageError(fmt::format("with `header=false`, {} must be a number", field->option()));
      refuse(lines_.name(), "no header in its first {} lines has the column {}", kSampleLines,
             field->wanted());
    }
    choose_separator();
    if (is_empty()) return;
    if (layout_.columns > 2 && !std::ranges::all_of(needed_fields(), &Field::is_numbered)) {
      refuse(lines_.name(),
             "has {} columns and no header that names the {}; add one, or give {} by "
             "name or number{}",
             layout_.columns, fields_.input.role, column_options(),
             fields_.with_targets ? "" : ", or read whole lines with `format=lines`");
    }
    if (fields_.are_predictions && fields_.input.chosen.empty() && layout_.columns == 2) {
      fields_.input.position = 1;
      layout_.answered_column = 0;
    }
    if (!source_.layout.header) return;
    source_.notes.add_once(
        "header",
        fmt::format("no known header, so line {} is read as data, with {}; if it "
                    "is a header, name its columns with {}, and if not, `header=false` says so",
                    line_at(layout_.title_lines),
                    layout_.columns == 1 ? "one column unless `separator` splits it"
                                         : fmt::format("the {} in column {}", fields_.input.role,
                                                       fields_.input.position + 1),
                    column_options()));
  }

  RecordSource& source_;
  LineReader& lines_;
  Fields& fields_;
  std::string candidates_;  ///< The likeliest first.
  TableLayout layout_;
};

}  // namespace

TableLayout find_table_layout(RecordSource& source) { return LayoutFinder(source).find(); }

}  // namespace imf
