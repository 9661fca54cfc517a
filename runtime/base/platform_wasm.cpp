#ifdef __wasm__

#include <climits>

#include "base/platform.hpp"

namespace imf {

// Only the host knows the CPU count, and it passes a number of threads.
int usable_cpus() { return INT_MAX; }

// WebAssembly's memory never shrinks.
void trim_heap() {}

void prefer_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

}  // namespace imf

#endif
