#include "system/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace imf {
namespace {

std::mutex entrance;
std::atomic<int> calls_inside = 0;

// It sleeps at least once, so that the library's own threads can come to rest too.
void before_fork() {
  entrance.lock();
  for (bool is_busy = true; is_busy;) {
    is_busy = calls_inside > 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void after_fork() { entrance.unlock(); }

}  // namespace

ForkDelay::ForkDelay() {
  [[maybe_unused]] static const int registered =
      ::pthread_atfork(before_fork, after_fork, after_fork);
  const std::scoped_lock lock(entrance);
  ++calls_inside;
}

ForkDelay::~ForkDelay() { --calls_inside; }

}  // namespace imf
