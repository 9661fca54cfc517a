#ifdef __APPLE__
#include <malloc/malloc.h>
#include <sys/sysctl.h>

#include "base/platform.hpp"

namespace imf {

// Only the performance cores count, since a forward pass waits for its slowest thread.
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

}  // namespace imf
#endif
