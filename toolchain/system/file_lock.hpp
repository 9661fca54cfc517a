#pragma once

#include "base/file.hpp"

namespace imf {

/// Holds a lock, which the kernel frees if the process dies. On a file system without
/// locks it holds nothing, and atomic renames alone keep files whole.
class FileLock {
 public:
  enum class Mode : std::uint8_t { exclusive, shared };

  /// Waits for the lock.
  FileLock(const fs::path& path, const Tick& tick, Mode mode = Mode::exclusive);

 private:
  Descriptor fd_;
};

}  // namespace imf
