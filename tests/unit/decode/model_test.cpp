#include <thread>

#include "example.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

using Models = WithExample;

TEST_F(Models, OneModelServesSeveralThreads) {
  const Model model(export_example(Precision::int8), {.threads = 1});
  std::vector<std::jthread> callers;
  for (int beam = 1; beam <= 4; ++beam) {
    callers.emplace_back([&model, beam] {
      for (int round = 0; round < 20; ++round) {
        const auto results = model.translate_batch({"Москва", "", "θάλασσα"}, {.beam = beam});
        EXPECT_EQ(results[0].output + "," + results[1].output + "," + results[2].output,
                  "Moskva,,thalassa");
      }
    });
  }
}

}  // namespace
}  // namespace imf
