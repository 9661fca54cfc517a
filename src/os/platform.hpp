// The calls that differ between Linux and macOS.
#pragma once

#include <cstddef>
#include <cstdint>

namespace imf {

int usable_cpus();
/// Hands freed memory back to the system, since malloc would keep it.
void trim_heap();
/// Asks for huge pages, where the system has them. `start` is aligned to one.
void prefer_huge_pages(void* start, std::size_t bytes);

/// Copies some bytes to the same place in another file, and returns how many: 0 if it cannot.
std::uint64_t copy_in_kernel(int from, int to, std::uint64_t offset, std::uint64_t length);
/// Starts writing these bytes to the disk, where the system can be asked to, and does not wait.
void start_writeback(int fd, std::uint64_t offset, std::uint64_t length);
/// Returns once the file would survive a power cut. If it fails, errno says why.
bool flush_to_disk(int fd);

}  // namespace imf
