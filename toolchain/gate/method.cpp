#include "gate/method.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "engine/native_engine.hpp"
#include "package/package.hpp"

namespace imf {

std::shared_ptr<const Engine> load_natively(const Package& package, const GateRun& run) {
  return load_native_engine(
      package,
      {.threads = std::min(thread_count(run.threads), thread_count(0)), .progress = run.progress});
}

}  // namespace imf
