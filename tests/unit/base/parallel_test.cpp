#include <chrono>
#include <thread>

#include "base/parallel.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

TEST(Parallel, TheCallbackRunsOnTheCallerAndCancelsTheWorkers) {
  int calls = 0;
  Meter meter(
      [&, caller = std::this_thread::get_id()](std::string_view, std::uint64_t, std::uint64_t) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        if (++calls == 2) throw std::out_of_range("stop");
      },
      "stage", 0);
  EXPECT_THROW(parallel_for(4, 2, meter, [&](std::size_t) { meter.sleep(3'600'000); }),
               std::out_of_range);
}

// A callback that throws, or an inner loop that fails, cancels the meter before its error arrives.
TEST(Parallel, AnErrorIsNotHiddenByTheCancellationThatOvertakesIt) {
  Meter meter;
  const auto task = [&](std::size_t index) {
    if (index == 0) return meter.sleep(3'600'000);
    meter.cancel();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    throw std::out_of_range("the cause");
  };
  EXPECT_THROW(parallel_for(2, 2, meter, task), std::out_of_range);
}

TEST(Parallel, WorkThatWasCancelledFromOutsideDoesNotPassForDone) {
  Meter meter;
  meter.cancel();
  EXPECT_THROW(parallel_for(4, 2, meter, [&](std::size_t) { meter.tick(); }), Meter::Cancelled);
}

}  // namespace
}  // namespace imf
