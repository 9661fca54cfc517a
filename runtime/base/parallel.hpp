#pragma once

#include <cstddef>
#include <functional>

#include "base/meter.hpp"

namespace imf {

/// `requested`, or for 0 the number of CPUs that this process may use.
int thread_count(int requested);

/// Runs task(0) to task(count - 1) on up to `threads` threads, while the caller reports progress.
/// The first error cancels `meter`, and is rethrown once all threads have stopped.
void parallel_for(std::size_t count, int threads, Meter& meter,
                  const std::function<void(std::size_t)>& task);

}  // namespace imf
