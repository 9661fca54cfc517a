// The CPU quota of Linux's control groups, which does not show in the affinity mask.
#pragma once

#include "base/file.hpp"

namespace imf {

/// The least quota of the process's group and those above it, in v1 or v2, rounded up to whole
/// CPUs. INT_MAX if there is none. `process` is its folder under /proc.
int cpu_quota(const fs::path& process = "/proc/self");

}  // namespace imf
