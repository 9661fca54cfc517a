#include "base/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/system_error.hpp"
#include "imf/common.hpp"

namespace imf {
namespace {

// macOS refuses a read or a write of 2 GiB.
constexpr std::size_t kMostBytesInACall = 1 << 30;

}  // namespace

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

std::string Descriptor::read_some(const std::string& name) const {
  std::string bytes(1 << 16, '\0');
  ssize_t count = 0;
  while ((count = ::read(fd_, bytes.data(), bytes.size())) < 0) {
    if (errno != EINTR) fail_system(name, "read it", errno);
  }
  bytes.resize(count);
  return bytes;
}

void Descriptor::read_at(std::uint64_t offset, std::span<char> out, const std::string& name) const {
  while (!out.empty()) {
    const ssize_t count = ::pread(fd_, out.data(), std::min(out.size(), kMostBytesInACall),
                                  static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_system(name, "read it", errno);
    if (count == 0)
      throw InputError(name,
                       fmt::format("is cut off at byte {}; copy or download it again", offset));
    offset += count;
    out = out.subspan(count);
  }
}

void Descriptor::write_at(std::uint64_t offset, std::string_view bytes,
                          const std::string& name) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(fd_, bytes.data(), std::min(bytes.size(), kMostBytesInACall),
                                   static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_system(name, "write it", errno);
    offset += count;
    bytes.remove_prefix(count);
  }
}

std::shared_ptr<const char> Descriptor::map(std::uint64_t size, const std::string& name) const {
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd_, 0);
  if (start == MAP_FAILED) fail_system(name, "read it", errno);
  return {static_cast<const char*>(start), [start, size](const char*) { ::munmap(start, size); }};
}

Descriptor Descriptor::duplicate(const std::string& name) const {
  Descriptor copy(::fcntl(fd_, F_DUPFD_CLOEXEC, 0));
  if (copy.get() < 0) fail_system(name, "open it", errno);
  return copy;
}

void Descriptor::resize(std::uint64_t size, const std::string& name) const {
  if (::ftruncate(fd_, static_cast<off_t>(size)) != 0) fail_system(name, "write it", errno);
}

// O_NONBLOCK keeps a FIFO from blocking the open; it does nothing to a regular file.
InputFile::InputFile(fs::path path) : path_(std::move(path)), fd_(path_, O_RDONLY | O_NONBLOCK) {
  struct stat status{};
  if (::fstat(fd_.get(), &status) != 0) fail_system(path_, "read it", errno);
  if (!S_ISREG(status.st_mode)) throw InputError(path_, "is not a regular file; check the path");
  size_ = status.st_size;
}

void InputFile::read(std::uint64_t offset, std::span<char> out) const {
  fd_.read_at(offset, out, path_.native());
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
  for (std::string piece; !(piece = fd.read_some(path)).empty();) {
    bytes += piece;
    if (bytes.size() > limit) {
      throw InputError(
          path, fmt::format("is larger than the limit of {} bytes; check that it is the right file",
                            limit));
    }
  }
  return bytes;
}

}  // namespace imf
