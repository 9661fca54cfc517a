#include "base/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>

#include "base/meter.hpp"
#include "base/text.hpp"

namespace imf {

Descriptor::Descriptor(const fs::path& path, int flags)
    : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (fd_ < 0) fail_system(path, "open it", errno);
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

bool Descriptor::is_at(const fs::path& path) const {
  struct stat opened{};
  struct stat named{};
  return ::fstat(fd_, &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

void Descriptor::write_at(std::uint64_t offset, std::string_view bytes,
                          const std::string& name) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(fd_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_system(name, "write it", errno);
    offset += count;
    bytes.remove_prefix(count);
  }
}

// O_NONBLOCK keeps a FIFO from blocking the open; it does nothing to a regular file.
InputFile::InputFile(fs::path path) : path_(std::move(path)), fd_(path_, O_RDONLY | O_NONBLOCK) {
  struct stat status{};
  if (::fstat(fd_.get(), &status) != 0) fail_system(path_, "read it", errno);
  if (!S_ISREG(status.st_mode)) refuse(path_, "is not a regular file; check the path");
  size_ = status.st_size;
}

void InputFile::read(std::uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t count = ::pread(fd_.get(), out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_system(path_, "read it", errno);
    if (count == 0) refuse(path_, "is cut off at byte {}; copy or download it again", offset);
    offset += count;
    out = out.subspan(count);
  }
}

std::string InputFile::read(std::uint64_t offset, std::size_t length) const {
  std::string bytes(std::min<std::uint64_t>(length, size_ - std::min(offset, size_)), '\0');
  read(offset, bytes);
  return bytes;
}

void InputFile::stream(const Sink& sink, std::uint64_t offset, std::uint64_t length) const {
  std::uint64_t left = std::min(length, size_ - std::min(offset, size_));
  std::string buffer(std::min<std::uint64_t>(left, 1 << 20), '\0');
  for (; left > 0; left -= buffer.size(), offset += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(left, buffer.size()));
    read(offset, buffer);
    sink(buffer);
  }
}

std::string read_file(const fs::path& path, std::size_t limit) {
  const Descriptor fd(path, O_RDONLY);
  std::string bytes;
  std::array<char, 1 << 16> buffer{};
  while (const ssize_t count = ::read(fd.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_system(path, "read it", errno);
    bytes.append(buffer.data(), count);
    if (bytes.size() > limit) {
      refuse(path, "is larger than the limit of {} bytes; check that it is the right file", limit);
    }
  }
  return bytes;
}

FileLock::FileLock(const fs::path& path, Meter& meter) {
  // The last holder may have removed the file, and a lock on a removed file excludes nobody.
  do {
    make_folder(path.parent_path());
    fd_ = Descriptor(path, O_RDWR | O_CREAT);
    while (::flock(fd_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      meter.sleep(std::chrono::milliseconds(50));
    }
  } while (!fd_.is_at(path));
}

}  // namespace imf
