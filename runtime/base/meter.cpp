#include "base/meter.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/file.hpp"

namespace imf {
namespace {

/// Stands in for std::thread::id, whose header is too heavy for ours.
const void* this_thread() {
  thread_local char mark = 0;
  return &mark;
}

std::int64_t milliseconds_now() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

void pause_for(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

}  // namespace

Meter::Meter(Progress progress, std::string stage, std::uint64_t total)
    : progress_(std::move(progress)),
      stage_(std::move(stage)),
      total_(total),
      owner_(this_thread()) {
  tick();
}

void Meter::advance(std::uint64_t amount) {
  const std::uint64_t done = done_ += amount;
  if (cancelled_) throw Cancelled();
  if (!progress_ || this_thread() != owner_) return;
  const std::uint64_t total = total_;
  const bool at_end = total > 0 && done >= total;
  const std::int64_t now = milliseconds_now();
  if (now - last_report_ < kTickMilliseconds && at_end == reported_end_) return;
  last_report_ = now;
  reported_end_ = at_end;
  report(stage_, at_end ? total : done, total);
}

void Meter::report(std::string_view stage, std::uint64_t done, std::uint64_t total) {
  reporting_since_ = milliseconds_now();
  try {
    if (progress_) progress_(stage, done, total);
  } catch (...) {
    cancel();
    throw;
  }
  reporting_since_ = 0;
}

void Meter::adopt() { owner_ = this_thread(); }

bool Meter::is_stalled() const {
  constexpr std::int64_t kPatienceMilliseconds = 250;
  const std::int64_t since = reporting_since_;
  return since != 0 && milliseconds_now() - since > kPatienceMilliseconds;
}

void Meter::set(std::uint64_t done, std::uint64_t total) {
  done_ = done;
  total_ = total;
  tick();
}

void Meter::wait(std::string_view stage, int seconds) {
  for (int waited = 0; waited < 1000 * seconds; waited += kTickMilliseconds) {
    report(stage, (waited + 999) / 1000, seconds);
    pause_for(kTickMilliseconds);
  }
}

void Meter::sleep(int milliseconds) {
  for (; milliseconds > 0; milliseconds -= kTickMilliseconds) {
    pause_for(std::min(milliseconds, kTickMilliseconds));
    tick();
  }
}

}  // namespace imf
