#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "system/disk.hpp"

namespace imf {

/// A file that is only appended to, and is kept if the writer stops, so that another can resume.
class PartialFile {
 public:
  explicit PartialFile(const fs::path& path);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void append(std::string_view bytes);
  void clear();
  void sync() const { sync_file(fd_, name_); }

 private:
  std::string name_;
  Descriptor fd_;
  std::uint64_t size_;
};

}  // namespace imf
