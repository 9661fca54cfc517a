#ifdef __linux__
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/cgroup.hpp"
#include "base/platform.hpp"

namespace imf {

int usable_cpus() {
  cpu_set_t cpus;
  const int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
  return std::min(count, cpu_quota());
}

void trim_heap() { ::malloc_trim(0); }

void prefer_huge_pages(void* start, std::size_t bytes) { ::madvise(start, bytes, MADV_HUGEPAGE); }

}  // namespace imf
#endif
