#include "system/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "base/system_error.hpp"
#include "imf/common.hpp"
#include "system/disk.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

constexpr std::string_view kTemporarySuffix = ".imf-tmp";
constexpr std::size_t kBufferBytes = 1 << 20;

std::string random_hex() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

// Tells this process's temporary files from leftovers, even on a file system without locks.
const std::string& own_prefix() {
  static const std::string prefix = "." + random_hex();
  return prefix;
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : fs::path(".");
}

}  // namespace

AtomicFile::AtomicFile(fs::path destination)
    : destination_(std::move(destination)), target_(destination_) {
  struct stat existing{};
  const bool exists = ::stat(destination_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    throw InputError(destination_, "exists and is not a regular file; choose another name");
  }
  if (exists) target_ = real_path(destination_);
  const fs::path folder = folder_of(target_);
  make_folder(folder);
  remove_leftovers(folder);

  // The lock marks the file as live. Another process may sweep it away just before we lock it.
  do {
    temporary_ = folder / fmt::format("{}-{}{}", own_prefix(), random_hex(), kTemporarySuffix);
    fd_ = Descriptor(::open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (fd_.get() < 0) fail_system(destination_, "create it", errno);
    ::flock(fd_.get(), LOCK_EX);
  } while (!fd_.is_at(temporary_));
  if (exists) ::fchmod(fd_.get(), existing.st_mode & 0777);
}

AtomicFile& AtomicFile::operator=(AtomicFile&& other) noexcept {
  discard();
  destination_ = std::move(other.destination_);
  target_ = std::move(other.target_);
  temporary_ = std::move(other.temporary_);
  fd_ = std::move(other.fd_);
  buffer_ = std::move(other.buffer_);
  buffer_start_ = other.buffer_start_;
  size_ = other.size_;
  return *this;
}

AtomicFile::~AtomicFile() { discard(); }

void AtomicFile::discard() noexcept {
  if (fd_.get() >= 0) ::unlink(temporary_.c_str());
  fd_ = Descriptor();
}

void AtomicFile::write(std::string_view bytes) {
  buffer_ += bytes;
  size_ = std::max(size_, position());
  if (buffer_.size() >= kBufferBytes) flush();
}

void AtomicFile::seek(std::uint64_t position) {
  flush();
  buffer_start_ = position;
}

void AtomicFile::flush() {
  if (buffer_.empty()) return;
  fd_.write_at(buffer_start_, buffer_, destination_);
  // Start the disk now, so that it works while we compute and the final fsync is short.
  start_writeback(fd_.get(), buffer_start_, buffer_.size());
  buffer_start_ += buffer_.size();
  buffer_.clear();
}

void AtomicFile::sync() {
  flush();
  sync_file(fd_, destination_);
}

void AtomicFile::commit() {
  sync();
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail_system(destination_, "rename it into place", errno);
  }
  fd_ = Descriptor();
  // Makes the rename itself durable, where the file system can sync a folder.
  const Descriptor folder(::open(folder_of(target_).c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.get() >= 0) ::fsync(folder.get());
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void remove_leftovers(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    const std::string name = path.filename();
    if (!name.ends_with(kTemporarySuffix) || name.starts_with(own_prefix())) continue;
    const Descriptor fd(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (fd.get() < 0) continue;
    const bool is_live = ::flock(fd.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_live) ::unlink(path.c_str());
  }
}

}  // namespace imf
