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
  DataFormat format = DataFormat::automatic;  ///< Of its file.
  bool lacks_input = false;                   ///< Its file holds targets alone.
};

/// One open file, and what is asked of it.
struct RecordSource {
  LineReader& lines;
  Sheet* sheet;  ///< Null unless the file is written back.
  const DataFile& layout;
  Fields fields;
  std::string extension;  ///< In lowercase, with its dot.
  bool is_live = false;   ///< A pipe whose writer may wait for each answer.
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
};

/// Whether each line holds a word, followed by what can only be its phonemes.
bool looks_like_dictionary(LineReader& lines);

/// For a file of lines, or a pronouncing dictionary.
std::unique_ptr<RecordReader> read_line_records(RecordSource source, DataFormat format);
std::unique_ptr<RecordReader> read_json_records(RecordSource source);
std::unique_ptr<RecordReader> read_table_records(RecordSource source);

}  // namespace imf
