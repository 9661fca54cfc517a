#include <thread>

#include "helpers.hpp"
#include "support/parallel.hpp"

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

}  // namespace
}  // namespace imf
