// The threads under `ThreadPool`. WebAssembly has none of its own, so there the host lends a
// worker.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

namespace imf {

/// The work must neither throw nor allocate, since a host's worker has no C++ runtime of its own.
/// The thread may start late, or never if this object is destroyed first.
class HelperThread {
 public:
  explicit HelperThread(std::function<void()> work);
  HelperThread(const HelperThread&) = delete;
  HelperThread& operator=(const HelperThread&) = delete;
  /// Waits for the work to end.
  ~HelperThread();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Returns once `value` is not `old`, and `wake_all` has been called on it.
void sleep_while(const std::atomic<std::uint32_t>& value, std::uint32_t old);
void wake_all(std::atomic<std::uint32_t>& value);

}  // namespace imf
