// One input on each line.
#include <algorithm>
#include <array>
#include <ranges>

#include "records/cell.hpp"
#include "records/record_reader.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

class LineRecords : public RecordReader {
 public:
  explicit LineRecords(RecordSource source) : RecordReader(std::move(source)) {
    if (sheet == nullptr) return;
    const auto as_line = [](std::string_view answer, std::size_t) {
      return on_one_line("", answer);
    };
    sheet->spell_with(sheet->has_column()
                          ? cell_speller({.separator = '\t', .quotes = false}, name(), notes)
                          : as_line);
  }

  std::optional<Record> next() override {
    std::optional<std::string> line = lines.next();
    if (!line) return std::nullopt;
    if (layout.format == DataFormat::automatic) {
      if (!is_document()) note_other_forms(*line);
      note_spaces(*line, lines.number());
    }
    const std::size_t end = lines.end_offset();
    if (sheet != nullptr && sheet->has_column()) {
      sheet->insert(end, line->empty() ? "" : "\t");
      sheet->leave_gap(end, lines.number(), line->empty() ? "" : "\t");
    } else if (sheet != nullptr) {
      sheet->replace_with_gap(end - line->size(), end, lines.number());
    }
    return Record{.line = lines.number(), .input = std::move(*line), .is_line = true};
  }

 private:
  /// Nobody saves a table under these names.
  [[nodiscard]] bool is_document() const {
    constexpr auto kExtensions = std::to_array<std::string_view>(
        {".ass", ".htm", ".html", ".markdown", ".md", ".srt", ".ssa", ".vtt", ".xhtml", ".xml"});
    return std::ranges::count(kExtensions, extension) > 0;
  }

  [[nodiscard]] bool is_header(std::string_view line) const {
    for (const char separator : {',', ';', '|'}) {
      Keys cells;
      for (const auto cell : std::views::split(line, separator))
        std::erase(cells.emplace_back(cell.begin(), cell.end()), '"');
      if (fields.input.find(cells) && fields.target.find(cells)) return true;
    }
    return false;
  }

  void note_other_forms(std::string_view line) {
    const auto note = [&](std::string_view what, std::string_view format) {
      notes.add_once("form", fmt::format("line {} {}, but each whole line is read as an input; "
                                         "settle it with `format={}` or `format=lines`",
                                         lines.number(), what, format));
    };
    const bool is_first = lines.number() == 1;
    if (is_first && (line == "[" || (line.find_first_of("{[") == 0 && Json::accept(line))))
      note("looks like JSON", "json");
    if (is_first && is_header(line)) note("looks like a table's header", "table");
    if (trim(line).find('\t') != std::string_view::npos)
      note("holds a tab, as a table does", "table");
  }
};

}  // namespace

std::unique_ptr<RecordReader> read_line_records(RecordSource source) {
  return std::make_unique<LineRecords>(std::move(source));
}

}  // namespace imf
