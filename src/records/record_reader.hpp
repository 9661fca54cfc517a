// The readers of each form of file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "imf/inputs.hpp"
#include "records/fields.hpp"
#include "records/line_reader.hpp"
#include "records/sheet.hpp"

namespace imf {

struct Record {
  std::size_t line = 0;
  std::string input;
  /// The right answers. There is at least one, if targets were asked for.
  std::vector<std::string> targets{};
  std::string prefix{};
  bool is_line = false;  ///< It is a whole line of a file of lines.
};

/// One open file, and what is asked of it.
struct RecordSource {
  LineReader& lines;
  Notes& notes;
  Sheet* sheet;  ///< Null unless the file is written back.
  const DataFile& layout;
  Fields fields;
  std::string extension;  ///< In lowercase, with its dot.
  bool notes_spaces = true;
};

class RecordReader : protected RecordSource {
 public:
  explicit RecordReader(RecordSource source) : RecordSource(std::move(source)) {}
  virtual ~RecordReader() = default;

  virtual std::optional<Record> next() = 0;
  /// Whether `next` would return without waiting.
  virtual bool ready() { return lines.ready(); }

 protected:
  [[nodiscard]] const std::string& name() const { return lines.name(); }

  /// People do not see them, and a model does.
  void note_spaces(std::string_view input, std::size_t line) {
    const bool is_padded = input.starts_with(' ') || input.ends_with(' ');
    if (!is_padded || !notes_spaces || fields.are_predictions ||
        input.find_first_not_of(' ') == std::string_view::npos)
      return;
    notes.add_once("space", fmt::format("line {}: a space starts or ends the input, and the model "
                                        "gets it too; remove such spaces if they are not meant",
                                        line));
  }
};

std::unique_ptr<RecordReader> read_line_records(RecordSource source);
std::unique_ptr<RecordReader> read_json_records(RecordSource source);
std::unique_ptr<RecordReader> read_table_records(RecordSource source);

}  // namespace imf
