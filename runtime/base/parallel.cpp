#include "base/parallel.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <future>
#include <mutex>
#include <vector>

#include "base/errors.hpp"
#include "base/platform.hpp"

namespace imf {
namespace {

constexpr int kMostThreads = 1024;

}  // namespace

int thread_count(int requested) {
  if (requested < 0 || requested > kMostThreads) {
    throw UsageError(fmt::format("`threads` must be from 1 to {}, or 0 for all", kMostThreads));
  }
  static const int usable = usable_cpus();
  return requested > 0 ? requested : usable;
}

void parallel_for(std::size_t count, int threads, Meter& meter,
                  const std::function<void(std::size_t)>& task) {
  const std::size_t workers = std::min<std::size_t>(count, thread_count(threads));
  if (workers <= 1) {
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }

  std::mutex mutex;
  std::condition_variable finished;
  std::size_t running = workers;
  std::exception_ptr first_error;
  std::atomic<std::size_t> next = 0;
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (const Meter::Cancelled&) {
      // A cancellation can overtake the error that caused it, so it is thrown only if no other
      // error comes.
      next = count;
      meter.cancel();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!first_error) first_error = std::current_exception();
      next = count;
      meter.cancel();
    }
  };
  const auto worker = [&] {
    guarded([&] {
      for (std::size_t index = next++; index < count; index = next++) task(index);
    });
    const std::scoped_lock lock(mutex);
    if (--running == 0) finished.notify_one();
  };

  std::vector<std::future<void>> pool;
  pool.reserve(workers);
  for (std::size_t i = 0; i < workers; ++i) pool.push_back(std::async(std::launch::async, worker));
  for (bool done = false; !done;) {
    {
      std::unique_lock lock(mutex);
      done = finished.wait_for(lock, std::chrono::milliseconds(50), [&] { return running == 0; });
    }
    guarded([&] { meter.tick(); });
  }
  if (first_error) std::rethrow_exception(first_error);
  if (meter.is_cancelled()) throw Meter::Cancelled();
}

}  // namespace imf
