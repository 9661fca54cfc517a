// A destination that the user named, which may be a stream, or one of the inputs.
#pragma once

#include <vector>

#include "base/meter.hpp"
#include "system/atomic_file.hpp"
#include "system/stream.hpp"

namespace imf {

/// Throws UsageError if an output is also an input, under any name. "-" is standard output or
/// input.
void require_no_overwrite(const std::vector<fs::path>& outputs,
                          const std::vector<fs::path>& inputs);
/// Throws UsageError unless `out` can name a folder.
void require_folder_name(const fs::path& out, std::string_view contents);

/// A stream gets its bytes from a scratch file at the end, so it too gets all of them or none.
class OutputFile {
 public:
  /// Throws UsageError for a name such as that of a spreadsheet.
  explicit OutputFile(fs::path destination);

  AtomicFile& file() { return file_; }
  void commit(const Progress& progress);

 private:
  fs::path destination_;
  AtomicFile file_;
};

}  // namespace imf
