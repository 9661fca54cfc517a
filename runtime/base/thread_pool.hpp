// Threads for work that comes in steps of microseconds, where `parallel_for` would be too slow.
#pragma once

#include <cstddef>
#include <memory>

namespace imf {

/// The workers spin for a moment after each job, and then sleep. A job never waits for a worker
/// that has not begun a task, so busy CPUs, or a fork that left the workers behind, only slow it.
class ThreadPool {
 public:
  /// `threads` counts the caller's own.
  explicit ThreadPool(std::size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] std::size_t size() const;

  /// Calls task(index, thread) for each index below `count`. A thread takes neighbouring indices in
  /// order, and is numbered below `size()`. Tasks must not throw or allocate. While the workers are
  /// busy with another caller's job, this caller runs all of its own tasks itself.
  template <typename Task>
  void run(std::size_t count, const Task& task) {
    run(count, &task, [](const void* closure, std::size_t index, std::size_t thread) {
      (*static_cast<const Task*>(closure))(index, thread);
    });
  }

 private:
  using Call = void (*)(const void* closure, std::size_t index, std::size_t thread);
  struct State;

  void run(std::size_t count, const void* closure, Call call);

  std::unique_ptr<State> state_;
};

}  // namespace imf
