#include "base/thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <thread>
#include <tuple>
#include <vector>

#include "base/helper_thread.hpp"
#include "base/process.hpp"

namespace imf {

constexpr std::size_t kCacheLinePair = 128;

/// One thread's remaining tasks. The owner takes from the front, and others steal from the back.
class alignas(kCacheLinePair) TaskRange {
 public:
  void set(std::uint64_t first, std::uint64_t end) {
    bounds_.store(end << 32U | first, std::memory_order_release);
  }

  std::optional<std::size_t> take(bool is_owner) {
    for (std::uint64_t bounds = bounds_.load(std::memory_order_relaxed);;) {
      const std::uint64_t first = bounds & UINT32_MAX, end = bounds >> 32U;
      if (first == end) return std::nullopt;
      const std::uint64_t left = is_owner ? bounds + 1 : bounds - (1ULL << 32U);
      if (bounds_.compare_exchange_weak(bounds, left, std::memory_order_acquire))
        return is_owner ? first : end - 1;
    }
  }

 private:
  std::atomic<std::uint64_t> bounds_ = 0;
};

namespace {

/// Most waits are far shorter than sleeping and waking would take. Yielding gives the CPU to any
/// thread that has real work, which may be the thread that this one waits for.
void await_change(const std::atomic<std::uint32_t>& value, std::uint32_t old) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kSpin(3), kYield(300);
  for (const auto start = Clock::now(); value.load(std::memory_order_acquire) == old;) {
    const auto waited = Clock::now() - start;
    if (waited > kYield) return sleep_while(value, old);
    if (waited > kSpin) std::this_thread::yield();
  }
}

}  // namespace

struct ThreadPool::State {
  explicit State(std::size_t threads) : ranges(threads) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    is_closing = true;
    ++jobs_begun;
    wake_all(jobs_begun);
  }

  // A job cannot end while a thread holds one of its tasks, so `closure` and `call` are that job's.
  void work(std::size_t thread) {
    std::size_t done = 0;
    for (std::size_t turn = 0; turn < ranges.size(); ++turn) {
      TaskRange& range = ranges[(thread + turn) % ranges.size()];
      for (; const std::optional<std::size_t> index = range.take(turn == 0); ++done)
        call(closure, *index, thread);
    }
    if (done == 0 || tasks_left.fetch_sub(done) != done) return;
    ++jobs_ended;
    wake_all(jobs_ended);
  }

  void serve(std::size_t thread) noexcept {
    for (std::uint32_t seen = jobs_begun; !is_closing; seen = jobs_begun) {
      work(thread);
      await_change(jobs_begun, seen);
    }
  }

  alignas(kCacheLinePair) std::atomic<std::uint32_t> jobs_begun = 0;
  std::atomic<bool> is_closing = false;
  const void* closure = nullptr;
  Call call = nullptr;
  std::vector<TaskRange> ranges;
  alignas(kCacheLinePair) std::atomic<std::size_t> tasks_left = 0;
  std::atomic<std::uint32_t> jobs_ended = 0;
  std::atomic_flag is_taken;
  long owner = process_id();
  std::deque<HelperThread> workers;  // Last, so that they are waited for first.
};

ThreadPool::ThreadPool(std::size_t threads) : state_(std::make_unique<State>(threads)) {
  for (std::size_t thread = 1; thread < threads; ++thread)
    state_->workers.emplace_back([state = state_.get(), thread] { state->serve(thread); });
}

ThreadPool::~ThreadPool() {
  // A forked child has none of the workers, and would wait for them for ever.
  if (process_id() != state_->owner) std::ignore = state_.release();
}

std::size_t ThreadPool::size() const { return state_->ranges.size(); }

void ThreadPool::run(std::size_t count, const void* closure, Call call) {
  State& state = *state_;
  const std::size_t threads = size();
  if (count <= 1 || threads == 1 || state.is_taken.test_and_set(std::memory_order_acquire)) {
    for (std::size_t index = 0; index < count; ++index) call(closure, index, 0);
    return;
  }
  const std::uint32_t ended = state.jobs_ended;
  state.closure = closure;
  state.call = call;
  state.tasks_left = count;
  // The caller starts first, so it gets the extra task of an uneven split.
  const auto start_of = [&](std::size_t thread) {
    return (count * thread + threads - 1) / threads;
  };
  for (std::size_t thread = 0; thread < threads; ++thread)
    state.ranges[thread].set(start_of(thread), start_of(thread + 1));
  ++state.jobs_begun;
  wake_all(state.jobs_begun);
  state.work(0);
  await_change(state.jobs_ended, ended);
  state.is_taken.clear(std::memory_order_release);
}

}  // namespace imf
