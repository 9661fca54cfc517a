// The calls that differ between Linux and macOS.
#pragma once

#include <cstddef>

namespace imf {

int usable_cpus();
/// Hands freed memory back to the system, since malloc would keep it.
void trim_heap();
/// Asks for huge pages, where the system has them. `start` is aligned to one.
void prefer_huge_pages(void* start, std::size_t bytes);

}  // namespace imf
