// The calls that differ between Linux, macOS and WebAssembly.
#pragma once

#include <cstddef>

namespace imf {

/// Whether memory that is never touched costs nothing. In WebAssembly all that was ever allocated
/// counts, and a phone closes a tab that has too much.
#ifdef __wasm__
inline constexpr bool kHasVirtualMemory = false;
#else
inline constexpr bool kHasVirtualMemory = true;
#endif

int usable_cpus();
/// Hands freed memory back to the system, since malloc would keep it.
void trim_heap();
/// Asks for huge pages, where the system has them. `start` is aligned to a huge page.
void prefer_huge_pages(void* start, std::size_t bytes);

}  // namespace imf
