// `imfkit._core`. The public functions, with their defaults and their docs, are written in Python.
#include "results.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace imf::python;
  // A stream that is not read to its end, or a daemon thread, may rightly outlive the module.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  cancel_work_at_exit();
  module.def("version", imf::version);
  bind_options(module);
  bind_zips(module);
  bind_proofs(module);
  bind_release(module);
  bind_running(module);
}
