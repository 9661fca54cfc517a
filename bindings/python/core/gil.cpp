#include "gil.hpp"

#include <chrono>
#include <thread>

namespace imf::python {
namespace {

namespace nb = nanobind;

// The GIL guards both.
int calls_under_way = 0;
std::thread::id exiting_thread;

void await_calls() {
  constexpr int kMostPauses = 1000;  // A call may be stuck in its own callback.
  exiting_thread = std::this_thread::get_id();
  for (int pause = 0; calls_under_way > 0 && pause < kMostPauses; ++pause) {
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

void stop_if_exiting() {
  if (exiting_thread == std::thread::id() || exiting_thread == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

void cancel_work_at_exit() {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(await_calls));
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("after_in_child") = nb::cpp_function([] { calls_under_way = 0; }));
}

Call::Call() {
  stop_if_exiting();
  ++calls_under_way;
}

Call::~Call() { --calls_under_way; }

}  // namespace imf::python
