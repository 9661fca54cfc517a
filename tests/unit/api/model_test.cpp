#include <thread>

#include "example.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

using Models = WithExample;

TEST_F(Models, OneModelServesSeveralThreads) {
  const Model model(export_example(Precision::int8), {.threads = 1});
  std::vector<JoiningThread> callers;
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

TEST_F(Models, AStreamAnswersInOrderAndOutlivesABadText) {
  const fs::path zip = export_example(Precision::fp32);
  for (const EngineChoice engine : {EngineChoice::native, EngineChoice::onnx}) {
    TranslationStream stream = Model(zip, {.engine = engine}).stream();
    EXPECT_THROW(stream.next(), UsageError);
    stream.add("библиотека");
    EXPECT_THROW(stream.add("\xff"), InputError);
    stream.add("да");
    EXPECT_FALSE(stream.ready());
    EXPECT_EQ(stream.next().output, "biblioteka");
    EXPECT_TRUE(stream.ready());
    while (!stream.is_full()) stream.add("мир");
    EXPECT_EQ(stream.next().output, "da");
    EXPECT_EQ(stream.size(), 1023);
  }
}

TEST_F(Models, AStreamReportsProgressOnWhicheverThreadHasIt) {
  std::uint64_t reported = 0;
  const Progress progress = [&](auto, std::uint64_t done, auto) { reported = done; };
  TranslationStream stream = Model(export_example(Precision::fp32)).stream({.progress = progress});
  for (const char* text : {"да", "библиотека"}) stream.add(text);
  EXPECT_EQ(stream.next().output, "da");
  std::thread([&] { EXPECT_EQ(stream.next().output, "biblioteka"); }).join();
  EXPECT_EQ(reported, 2);
}

TEST_F(Models, ABadTextAmongManyIsNamedByItsIndex) {
  const Model model(export_example(Precision::fp32));
  EXPECT_TRUE(refuses([&] { return model.translate_batch({"мир", "", "\xff"}); }, "at index 2: "));
}

}  // namespace
}  // namespace imf
