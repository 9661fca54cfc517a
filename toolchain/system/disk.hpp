// The calls for writing files that differ between Linux and macOS.
#pragma once

#include <cstdint>
#include <string>

#include "base/file.hpp"

namespace imf {

/// Copies some bytes to the same place in another file, and returns how many: 0 if it cannot.
std::uint64_t copy_in_kernel(int from, int to, std::uint64_t offset, std::uint64_t length);
/// Starts writing these bytes to the disk, where the system can be asked to, and does not wait.
void start_writeback(int fd, std::uint64_t offset, std::uint64_t length);
/// Returns once the file would survive a power cut. A full disk shows here at the latest.
void sync_file(const Descriptor& file, const std::string& name);

}  // namespace imf
