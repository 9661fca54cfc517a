#ifdef __APPLE__
#include <fcntl.h>
#include <malloc/malloc.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "os/platform.hpp"

namespace imf {

// Only the performance cores count, since a pass waits for its slowest thread.
int usable_cpus() {
  for (const char* name : {"hw.perflevel0.logicalcpu", "hw.logicalcpu"}) {
    int count = 0;
    std::size_t size = sizeof count;
    if (::sysctlbyname(name, &count, &size, nullptr, 0) == 0 && count > 0) return count;
  }
  return 1;
}

void trim_heap() { ::malloc_zone_pressure_relief(nullptr, 0); }

void prefer_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

std::uint64_t copy_in_kernel(int /*from*/, int /*to*/, std::uint64_t /*offset*/,
                             std::uint64_t /*length*/) {
  return 0;
}

void start_writeback(int /*fd*/, std::uint64_t /*offset*/, std::uint64_t /*length*/) {}

// Here fsync leaves the data in the drive's cache, but it is all that some file systems have.
bool flush_to_disk(int fd) { return ::fcntl(fd, F_FULLFSYNC) == 0 || ::fsync(fd) == 0; }

}  // namespace imf
#endif
