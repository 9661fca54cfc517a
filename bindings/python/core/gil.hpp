// Working without the GIL. If Python exited while a daemon thread was doing such work, the process
// would crash, so the work is cancelled first.
#pragma once

#include <nanobind/nanobind.h>

namespace imf::python {

/// Raises SystemExit, which ends a thread in silence, if another thread is exiting.
void stop_if_exiting();
void cancel_work_at_exit();

/// Counts the calls that are running. The GIL must be held to construct or destroy a `Call`.
struct Call {
  Call();
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
};

template <typename Work>
auto without_gil(const Work& work) {
  const Call call;
  const nanobind::gil_scoped_release released;
  return work();
}

}  // namespace imf::python
