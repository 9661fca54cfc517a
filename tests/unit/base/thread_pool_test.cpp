#include "base/thread_pool.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <thread>
#include <vector>

#include "helpers.hpp"

namespace imf {
namespace {

TEST(ThreadPool, DoesEachTaskOnceWhoeverCalls) {
  ThreadPool pool(4);
  const auto call = [&] {
    for (std::size_t job = 0; job < 2000; ++job) {
      std::vector<int> done(job % 13);
      std::vector<int> by_thread(pool.size());  // Unguarded, for TSan to watch.
      pool.run(done.size(), [&](std::size_t index, std::size_t thread) {
        ++done[index];
        ++by_thread.at(thread);
      });
      ASSERT_EQ(done, std::vector<int>(done.size(), 1));
    }
  };
  const JoiningThread other(call);
  call();
}

TEST(ThreadPool, WorkersSleepWhenIdleAndWakeForTheNextJob) {
  ThreadPool pool(3);
  for (int job = 0; job < 2; ++job) {
    std::atomic<int> inside = 0;
    pool.run(3, [&](std::size_t, std::size_t) {
      for (++inside; inside < 3;) std::this_thread::yield();
    });
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 20);
  }
}

}  // namespace
}  // namespace imf
