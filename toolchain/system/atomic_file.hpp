// Writing a file so that its name only ever holds the old bytes or all of the new ones.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace imf {

/// Writes under a temporary name beside the destination. Without a commit, nothing is left.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path destination);
  AtomicFile(AtomicFile&& other) noexcept = default;
  AtomicFile& operator=(AtomicFile&& other) noexcept;
  ~AtomicFile();

  [[nodiscard]] const fs::path& destination() const { return destination_; }
  /// Where the bytes can be read after `flush` and before `commit`.
  [[nodiscard]] const fs::path& temporary() const { return temporary_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t position() const { return buffer_start_ + buffer_.size(); }

  void write(std::string_view bytes);
  void seek(std::uint64_t position);
  /// Hands buffered bytes to the kernel.
  void flush();
  /// Waits until the bytes are on disk. A full disk shows here at the latest.
  void sync();
  /// Syncs, and renames into place.
  void commit();

 private:
  void discard() noexcept;

  fs::path destination_;
  fs::path target_;  // The destination, with a symlink followed.
  fs::path temporary_;
  Descriptor fd_;
  std::string buffer_;
  std::uint64_t buffer_start_ = 0;
  std::uint64_t size_ = 0;
};

void write_file(const fs::path& path, std::string_view bytes);

/// Removes the temporary files that killed writers left in `folder`, and spares live ones.
void remove_leftovers(const fs::path& folder);

}  // namespace imf
