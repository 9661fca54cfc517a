// What the native engine promises beyond the interface.
#include <array>

#include "engine/native_engine.hpp"
#include "example.hpp"
#include "package/package.hpp"
#include "properties.hpp"

namespace imf {
namespace {

class Native : public WithExample, public testing::WithParamInterface<Precision> {
 protected:
  const fs::path zip_ = export_example(GetParam());
  Meter meter_;
};

TEST_P(Native, LogitsHaveTheSameBitsInAnyCompanyOnAnyThreadsAndKernels) {
  const Package package(zip_);
  const auto plain = load_native_engine(package, {.threads = 1});
  std::vector<std::shared_ptr<const Engine>> others;
  for (const native::Kernels& kernels : native::supported_kernels()) {
    if (kernels.has_fma || others.empty()) {
      const int threads = 2 + static_cast<int>(others.size());
      others.push_back(load_native_engine(package, {.threads = threads, .kernels = &kernels}));
    }
  }
  std::size_t turn = 0;
  EXPECT_TRUE(holds(
      [&] {
        const Engine& engine = *others[turn++ % others.size()];
        std::vector<Tokens> rows(pick(1, 5)), fed(rows.size());
        for (Tokens& row : rows) row = tokenize(text_from({"м", "ир", "α", "x"}, 1, 60));
        const Sequences sequences = engine.encode(rows, meter_);
        std::vector<std::vector<float>> kept(rows.size());
        for (int pass = 0; pass < 3; ++pass) {
          std::vector<Feed> feeds;
          for (const auto& sequence : sequences)
            feeds.push_back({sequence.get(), tokenize(text_from({"a", "b", "c"}, 0, 30))});
          const std::vector<Logits> logits = engine.decode(feeds, meter_);
          for (std::size_t i = 0; i < rows.size(); ++i) {
            const int count = pick(1, static_cast<int>(feeds[i].tokens.size()));
            std::copy_n(feeds[i].tokens.begin(), count, std::back_inserter(fed[i]));
            std::copy_n(logits[i].values.begin(), count * logits[i].vocab_size,
                        std::back_inserter(kept[i]));
            sequences[i]->rewind(fed[i].size());
          }
        }
        for (std::size_t i = 0; i < rows.size(); ++i) {
          const Sequences alone = plain->encode(std::array{rows[i]}, meter_);
          std::vector<float> expected;
          for (const int token : fed[i]) {
            std::ranges::copy(
                plain->decode(std::array{Feed{alone[0].get(), {token}}}, meter_)[0].values,
                std::back_inserter(expected));
          }
          RC_ASSERT(static_cast<bool>(kept[i] == expected));
        }
      },
      12));
}

TEST_P(Native, ACancelledPassChangesNoSequence) {
  const auto engine = load_native_engine(Package(zip_), {.threads = 2});
  const Sequences sequences = engine->encode(std::array{tokenize("мир"), tokenize("мир")}, meter_);
  const auto feed = [&](int row, const Tokens& tokens, Meter& meter) {
    return engine->decode(std::array{Feed{sequences[row].get(), tokens}}, meter)[0].values;
  };
  Meter cancelled;
  cancelled.cancel();
  EXPECT_THROW(feed(0, Tokens(200, 50), cancelled), Meter::Cancelled);
  EXPECT_EQ(feed(0, {0, 112}, meter_), feed(1, {0, 112}, meter_));
}

INSTANTIATE_TEST_SUITE_P(All, Native,
                         testing::Values(Precision::fp32, Precision::fp16, Precision::int8,
                                         Precision::int4));

}  // namespace
}  // namespace imf
