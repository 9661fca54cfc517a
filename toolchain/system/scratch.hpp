// Room on disk for work that leaves nothing behind.
#pragma once

#include <memory>

#include "base/file.hpp"

namespace imf {

/// $TMPDIR, or /tmp.
fs::path temporary_folder();

/// A new folder in the temporary folder, which is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return *path_; }

 private:
  std::shared_ptr<const fs::path> path_;
};

/// Opens a file without a name in the temporary folder, so that not even a kill leaves it behind.
Descriptor scratch_file();

}  // namespace imf
