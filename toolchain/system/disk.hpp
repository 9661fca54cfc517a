// The calls for writing files that differ between Linux and macOS.
#pragma once

#include <cstdint>
#include <string>

#include "base/file.hpp"

namespace imf {

/// Starts writing these bytes to the disk, where the system can be asked to, and does not wait.
void start_writeback(int fd, std::uint64_t offset, std::uint64_t length);
/// Returns once the file would survive a power cut. A full disk shows here at the latest.
void sync_file(const Descriptor& file, const std::string& name);

}  // namespace imf
