// Room on disk for work that leaves nothing behind.
#pragma once

#include <memory>

#include "os/file.hpp"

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

/// A file in there that has no name, so that not even a kill leaves it.
class ScratchFile {
 public:
  ScratchFile();

  /// Returns their offset.
  std::uint64_t append(std::string_view bytes);
  /// Safe on any number of threads.
  void read(std::uint64_t offset, std::span<char> out) const { fd_.read_at(offset, out, name_); }

 private:
  std::string name_;
  Descriptor fd_;
  std::uint64_t size_ = 0;
};

}  // namespace imf
