// Room on disk for work that leaves nothing behind.
#pragma once

#include <memory>

#include "base/file.hpp"

namespace imf {

/// $TMPDIR, or /tmp.
fs::path temporary_folder();

/// A new folder in there, which is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return *path_; }

 private:
  std::shared_ptr<const fs::path> path_;
};

/// A new file in there that has no name, so that not even a kill leaves it.
Descriptor scratch_file();

}  // namespace imf
