// Room on disk for work that leaves nothing behind.
#pragma once

#include <memory>

#include "os/paths.hpp"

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

}  // namespace imf
