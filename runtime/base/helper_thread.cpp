#include "base/helper_thread.hpp"

#include <array>
#include <cstddef>
#include <future>
#include <tuple>

namespace imf {

#ifdef __wasm__

/// The host starts a worker on this memory, points its stack there, and calls `run(argument)`.
[[clang::import_module("host"), clang::import_name("start_thread")]] void start_on_host(
    void (*run)(void*), void* argument, std::byte* stack_end);

struct HelperThread::State {
  enum Phase : std::uint8_t { waiting, running, ended };

  static void run(void* argument) {
    State& state = *static_cast<State*>(argument);
    if (!state.leave_waiting(running)) return;
    state.work();
    state.phase = ended;
    wake_all(state.phase);
  }

  bool leave_waiting(Phase next) {
    std::uint32_t expected = waiting;
    return phase.compare_exchange_strong(expected, next);
  }

  std::function<void()> work;
  std::atomic<std::uint32_t> phase = waiting;
  alignas(64) std::array<std::byte, 256 << 10> stack{};
};

HelperThread::HelperThread(std::function<void()> work)
    : state_(std::make_unique<State>(std::move(work))) {
  start_on_host(State::run, state_.get(), state_->stack.data() + state_->stack.size());
}

HelperThread::~HelperThread() {
  if (state_->leave_waiting(State::ended)) {
    std::ignore = state_.release();  // The worker may yet start, and look at it.
  } else {
    sleep_while(state_->phase, State::running);
  }
}

namespace {

int* address_of(const std::atomic<std::uint32_t>& value) {
  return reinterpret_cast<int*>(const_cast<std::atomic<std::uint32_t>*>(&value));
}

}  // namespace

void sleep_while(const std::atomic<std::uint32_t>& value, std::uint32_t old) {
  while (value == old)
    __builtin_wasm_memory_atomic_wait32(address_of(value), static_cast<int>(old), -1);
}

void wake_all(std::atomic<std::uint32_t>& value) {
  __builtin_wasm_memory_atomic_notify(address_of(value), UINT32_MAX);
}

#else

struct HelperThread::State {
  std::future<void> ended;
};

HelperThread::HelperThread(std::function<void()> work)
    : state_(std::make_unique<State>(State{std::async(std::launch::async, std::move(work))})) {}

HelperThread::~HelperThread() = default;

void sleep_while(const std::atomic<std::uint32_t>& value, std::uint32_t old) {
  value.wait(old, std::memory_order_acquire);
}

void wake_all(std::atomic<std::uint32_t>& value) { value.notify_all(); }

#endif

}  // namespace imf
