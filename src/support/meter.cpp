#include "support/meter.hpp"

#include <algorithm>

namespace imf {
namespace {

constexpr std::chrono::milliseconds kReportInterval(50);

}  // namespace

Meter::Meter(Progress progress, std::string stage, std::uint64_t total)
    : progress_(std::move(progress)), stage_(std::move(stage)), total_(total) {
  tick();
}

void Meter::advance(std::uint64_t amount) {
  const std::uint64_t done = done_ += amount;
  if (cancelled_) throw Cancelled();
  if (!progress_ || std::this_thread::get_id() != owner_) return;
  const std::uint64_t total = total_;
  const bool at_end = total > 0 && done >= total;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_report_ < kReportInterval && at_end == reported_end_) return;
  last_report_ = now;
  reported_end_ = at_end;
  report(stage_, at_end ? total : done, total);
}

void Meter::report(std::string_view stage, std::uint64_t done, std::uint64_t total) {
  try {
    if (progress_) progress_(stage, done, total);
  } catch (...) {
    cancel();
    throw;
  }
}

void Meter::set(std::uint64_t done, std::uint64_t total) {
  done_ = done;
  total_ = total;
  tick();
}

void Meter::wait(std::string_view stage, std::chrono::seconds duration) {
  for (std::chrono::milliseconds waited(0); waited < duration; waited += kReportInterval) {
    report(stage, std::chrono::ceil<std::chrono::seconds>(waited).count(), duration.count());
    std::this_thread::sleep_for(kReportInterval);
  }
}

void Meter::sleep(std::chrono::milliseconds duration) {
  for (; duration.count() > 0; duration -= kReportInterval) {
    std::this_thread::sleep_for(std::min(duration, kReportInterval));
    tick();
  }
}

}  // namespace imf
