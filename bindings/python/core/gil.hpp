// Working without the GIL. Python's exit would pull the process from under a daemon thread that is
// doing so, and crash it, so such work is first cancelled.
#pragma once

#include <nanobind/nanobind.h>

namespace imf::python {

/// Raises SystemExit, which ends a thread in silence, if another thread is exiting.
void stop_if_exiting();
void cancel_work_at_exit();

/// Counts the calls that are under way. It is made and dropped with the GIL.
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
