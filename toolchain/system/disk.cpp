#include "system/disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/system_error.hpp"

namespace imf {

#ifdef __linux__

void start_writeback(int fd, std::uint64_t offset, std::uint64_t length) {
  ::sync_file_range(fd, static_cast<off_t>(offset), static_cast<off_t>(length),
                    SYNC_FILE_RANGE_WRITE);
}

void sync_file(const Descriptor& file, const std::string& name) {
  if (::fsync(file.get()) != 0) fail_system(name, "write it", errno);
}

#else

void start_writeback(int /*fd*/, std::uint64_t /*offset*/, std::uint64_t /*length*/) {}

// On macOS, fsync leaves the data in the drive's cache, but it is all that some file systems have.
void sync_file(const Descriptor& file, const std::string& name) {
  if (::fcntl(file.get(), F_FULLFSYNC) != 0 && ::fsync(file.get()) != 0)
    fail_system(name, "write it", errno);
}

#endif

}  // namespace imf
