// Inputs, alone or with their targets, from any of the forms in which people save them.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "imf/inputs.hpp"
#include "records/record_reader.hpp"

namespace imf {

/// The records of one file after another. Each file's layout is found afresh.
class Records {
 public:
  Records(DataFile data, Fields fields, ReadOptions options = {});
  Records(Records&&) = delete;  // Its readers point into it.

  std::optional<Record> next();
  /// Whether `next` would return without waiting.
  bool ready() { return reader_->ready(); }

  /// Returns the name of the file that the last record came from.
  [[nodiscard]] const std::string& name() const { return lines_->name(); }
  /// When there are several files, lists those that have turned out to hold no rows.
  [[nodiscard]] const Keys& empty_files() const { return empty_files_; }
  [[nodiscard]] bool has_sheet() const { return sheet_.has_value(); }
  /// Throws UsageError unless the file is written back.
  Sheet& sheet();

 private:
  void open(const fs::path& path);

  DataFile data_;
  Fields fields_;
  ReadOptions options_;
  std::size_t files_opened_ = 0;
  bool file_has_rows_ = false;
  DataFormat format_ = DataFormat::automatic;
  Keys empty_files_;
  std::unique_ptr<LineReader> lines_;
  std::optional<Sheet> sheet_;
  std::unique_ptr<RecordReader> reader_;
};

}  // namespace imf
