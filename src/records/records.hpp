// Inputs, alone or with their targets, from any of the forms in which people save them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "imf/inputs.hpp"
#include "records/line_reader.hpp"

namespace imf {

struct Record {
  std::size_t line = 0;
  std::string input;
  std::string target;
};

/// One of the two fields, and the names under which it is found.
struct Field {
  std::string option;              ///< The one that renames it, as messages name it.
  std::vector<std::string> names;  ///< Lowercase, best first.
  bool is_chosen = false;          ///< The user named it.
  std::size_t position = 0;        ///< Among fields without names.

  /// Where among `keys` it is, in any letter case.
  [[nodiscard]] std::optional<std::size_t> find(const std::vector<std::string>& keys) const;
  /// The user gave its number, not its name.
  [[nodiscard]] bool is_numbered() const { return names.empty(); }
  /// Words for an error that says it is absent.
  [[nodiscard]] std::string wanted() const;
};

struct Fields {
  Field input, target;
  bool with_targets = false;

  /// Throws UsageError if a file's input and target turn out to be one field.
  void require_apart(bool are_one, const std::string& file) const;
};

class RecordReader {
 public:
  explicit RecordReader(LineReader lines) : lines_(std::move(lines)) {}
  virtual ~RecordReader() = default;

  virtual std::optional<Record> next() = 0;
  /// Whether `next` would return without waiting.
  virtual bool ready() { return lines_.ready(); }

  [[nodiscard]] const std::string& name() const { return lines_.name(); }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 protected:
  LineReader lines_;
  std::vector<std::string> warnings_;
};

std::unique_ptr<RecordReader> open_records(const DataFile& file, bool with_targets,
                                           const Progress& progress = {});
std::unique_ptr<RecordReader> read_json_records(LineReader lines, Fields fields);
/// `likely_separator` breaks ties.
std::unique_ptr<RecordReader> read_table_records(LineReader lines, Fields fields,
                                                 char likely_separator);

}  // namespace imf
