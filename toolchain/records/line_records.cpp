// One record on each line: a text, or a word and its phonemes as in CMUdict.
#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "front_end/output.hpp"
#include "records/cell.hpp"
#include "records/record_reader.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

/// Empty for a comment. A word itself may start with '#', as in "#hash-mark".
std::optional<Record> dictionary_entry(std::string_view line) {
  line = trim(line);
  if (line.empty() || line.starts_with(";;;") || line.starts_with("# ") || line == "#")
    return std::nullopt;
  std::string_view word = line.substr(0, line.find(line.find('\t') == line.npos ? ' ' : '\t'));
  std::string_view rest = trim(line.substr(word.size()));
  // Aligners put probabilities before the phonemes.
  while (rest.starts_with("0.") || rest.starts_with("1."))
    rest = trim(rest.substr(std::min(rest.find_first_of(" \t"), rest.size())));
  if (const std::size_t open = word.rfind('(');
      open > 0 && open != word.npos && word.ends_with(')') &&
      is_digits(word.substr(open + 1, word.size() - open - 2)))
    word = word.substr(0, open);
  return Record{.input = std::string(word),
                .targets = {std::string(trim(rest.substr(0, rest.find('#'))))}};
}

class LineRecords : public RecordReader {
 public:
  LineRecords(RecordSource source, DataFormat format)
      : RecordReader(std::move(source)), is_dictionary_(format == DataFormat::dict) {
    if (sheet == nullptr) return;
    const auto as_line = [](std::string_view answer, std::size_t) {
      return on_one_line("", answer);
    };
    sheet->spell_with(
        sheet->has_column() ? cell_speller({.separator = '\t', .quotes = false}, name()) : as_line);
  }

  std::optional<Record> next() override {
    while (std::optional<std::string> line = lines.next()) {
      const std::size_t length = line->size();
      std::optional<Record> record =
          is_dictionary_ ? dictionary_entry(*line) : Record{.input = std::move(*line)};
      if (!record) continue;
      record->line = lines.number();
      if (fields.with_targets && is_dictionary_ && record->targets[0].empty())
        refuse(name(), "line {}: '{}' has no phonemes; fill them in, or remove the row",
               record->line, excerpt(*line));
      record->lacks_input = fields.with_targets && !is_dictionary_;
      if (record->lacks_input) record->targets = {std::exchange(record->input, {})};
      if (is_dictionary_ && fields.are_predictions) std::swap(record->input, record->targets[0]);
      if (sheet != nullptr) leave_gap(length);
      return record;
    }
    return std::nullopt;
  }

 private:
  void leave_gap(std::size_t line_length) {
    const std::size_t end = lines.end_offset();
    if (!sheet->has_column())
      return sheet->replace_with_gap(end - line_length, end, lines.number());
    sheet->insert(end, line_length == 0 ? "" : "\t");
    sheet->leave_gap(end, lines.number(), line_length == 0 ? "" : "\t");
  }

  bool is_dictionary_;
};

}  // namespace

bool looks_like_dictionary(LineReader& lines) {
  std::size_t entries = 0, fitting = 0;
  for (std::size_t ahead = 0; ahead < 200 && lines.peek(ahead) != nullptr; ++ahead) {
    const std::optional<Record> entry = dictionary_entry(*lines.peek(ahead));
    if (!entry) continue;
    const std::string &word = entry->input, &rest = entry->targets[0];
    if (rest.empty() || lines.peek(ahead)->find('\t') != std::string::npos) return false;
    // A phoneme such as "AH0" has two letters at most, and the word is longer than one.
    const std::size_t pieces = std::ranges::count(rest, ' ') + 1,
                      letters = std::ranges::count_if(code_points(rest), is_letter);
    ++entries;
    if (word.find_first_of(",;|") == std::string::npos && pieces > 1 && letters <= 2 * pieces &&
        code_points(word).size() * pieces > letters)
      ++fitting;
  }
  return 4 * fitting > 3 * entries;
}

std::unique_ptr<RecordReader> read_line_records(RecordSource source, DataFormat format) {
  return std::make_unique<LineRecords>(std::move(source), format);
}

}  // namespace imf
