#include "system/disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/system_error.hpp"

namespace imf {

#ifdef __linux__

std::uint64_t copy_in_kernel(int from, int to, std::uint64_t offset, std::uint64_t length) {
  auto read_at = static_cast<off_t>(offset), write_at = read_at;
  return std::max<ssize_t>(::copy_file_range(from, &read_at, to, &write_at, length, 0), 0);
}

void start_writeback(int fd, std::uint64_t offset, std::uint64_t length) {
  ::sync_file_range(fd, static_cast<off_t>(offset), static_cast<off_t>(length),
                    SYNC_FILE_RANGE_WRITE);
}

void sync_file(const Descriptor& file, const std::string& name) {
  if (::fsync(file.get()) != 0) fail_system(name, "write it", errno);
}

#else

std::uint64_t copy_in_kernel(int /*from*/, int /*to*/, std::uint64_t /*offset*/,
                             std::uint64_t /*length*/) {
  return 0;
}

void start_writeback(int /*fd*/, std::uint64_t /*offset*/, std::uint64_t /*length*/) {}

// Here fsync leaves the data in the drive's cache, but it is all that some file systems have.
void sync_file(const Descriptor& file, const std::string& name) {
  if (::fcntl(file.get(), F_FULLFSYNC) != 0 && ::fsync(file.get()) != 0)
    fail_system(name, "write it", errno);
}

#endif

}  // namespace imf
