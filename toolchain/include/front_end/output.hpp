// How the front ends write answers. This header is not installed.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "imf/common.hpp"

namespace imf {

/// Returns an answer as one line of output. If the answer or its input has a line end, the answer's
/// line ends and backslashes are escaped as in JSON. Otherwise the answer is unchanged.
IMF_API std::string on_one_line(std::string_view input, std::string_view answer);
/// Returns an answer as a table cell, escaped so that no spreadsheet will split or run it.
IMF_API std::string as_cell(std::string_view answer, char separator);

/// Writes a file atomically: it appears whole, or not at all.
class IMF_API OutputWriter {
 public:
  /// "-" is standard output. Throws UsageError if `path` is one of `inputs`, under any name.
  OutputWriter(const std::filesystem::path& path, const std::vector<std::filesystem::path>& inputs);
  ~OutputWriter();
  OutputWriter(const OutputWriter&) = delete;
  OutputWriter& operator=(const OutputWriter&) = delete;

  void write(std::string_view bytes);
  /// `progress` can cancel a wait for the reader of a pipe.
  void commit(const Progress& progress = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace imf
