#pragma once

#include "os/file.hpp"

namespace imf {

/// Holds an exclusive lock, which the kernel frees if the process dies. On a file system without
/// locks it holds nothing, and atomic renames alone keep files whole.
class FileLock {
 public:
  /// Waits for the lock.
  FileLock(const fs::path& path, const Tick& tick);

 private:
  Descriptor fd_;
};

}  // namespace imf
