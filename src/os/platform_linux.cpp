#ifdef __linux__
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "os/cgroup.hpp"
#include "os/platform.hpp"

namespace imf {

int usable_cpus() {
  cpu_set_t cpus;
  const int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
  return std::min(count, cpu_quota());
}

void trim_heap() { ::malloc_trim(0); }

void prefer_huge_pages(void* start, std::size_t bytes) { ::madvise(start, bytes, MADV_HUGEPAGE); }

std::uint64_t copy_in_kernel(int from, int to, std::uint64_t offset, std::uint64_t length) {
  auto read_at = static_cast<off_t>(offset), write_at = read_at;
  return std::max<ssize_t>(::copy_file_range(from, &read_at, to, &write_at, length, 0), 0);
}

void start_writeback(int fd, std::uint64_t offset, std::uint64_t length) {
  ::sync_file_range(fd, static_cast<off_t>(offset), static_cast<off_t>(length),
                    SYNC_FILE_RANGE_WRITE);
}

bool flush_to_disk(int fd) { return ::fsync(fd) == 0; }

}  // namespace imf
#endif
