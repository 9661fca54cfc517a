// Progress and cancellation for one stage of work.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "imf/common.hpp"

namespace imf {

/// Any thread may advance a meter. Only the thread that owns it calls the user's callback.
class Meter {
 public:
  Meter() = default;
  Meter(Progress progress, std::string stage, std::uint64_t total);

  /// Counts work done. Throws what the callback throws, or Cancelled on other threads after that.
  void advance(std::uint64_t amount);
  void set(std::uint64_t done, std::uint64_t total);
  /// Makes this thread the owner, in place of the creator. No other thread may be using the meter.
  void adopt();
  /// For work that turns out to grow.
  void forget_total() { total_ = 0; }
  /// Lets the callback run, and the work be cancelled, without counting anything.
  void tick() { advance(0); }
  /// Returns `tick` as a callback, for waits on files and pipes.
  [[nodiscard]] std::function<void()> ticker() {
    return [this] { tick(); };
  }
  void sleep(int milliseconds);
  /// Sleeps as a stage of its own, which counts the seconds.
  void wait(std::string_view stage, int seconds);
  void cancel() { cancelled_ = true; }
  /// Whether what is being thrown is a cancellation, whatever its type.
  [[nodiscard]] bool is_cancelled() const { return cancelled_; }
  /// Whether the callback has run so long that it may be waiting for another thread.
  [[nodiscard]] bool is_stalled() const;

  /// Unwinds workers once the real error is on its way to the caller.
  class Cancelled : public Error {
   public:
    Cancelled() : Error("cancelled") {}
  };

 private:
  void report(std::string_view stage, std::uint64_t done, std::uint64_t total);

  Progress progress_;
  std::string stage_;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<std::uint64_t> total_ = 0;
  std::atomic<bool> cancelled_ = false;
  const void* owner_ = nullptr;
  std::int64_t last_report_ = 0;                   // In milliseconds.
  std::atomic<std::int64_t> reporting_since_ = 0;  // In milliseconds; 0 outside the callback.
  bool reported_end_ = false;
};

}  // namespace imf
