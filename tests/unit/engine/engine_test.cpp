// What every engine must do.
#include <algorithm>
#include <array>
#include <cmath>

#include "engine/native_engine.hpp"
#include "example.hpp"
#include "helpers.hpp"
#include "onnx/onnx_engine.hpp"
#include "package/package.hpp"
#include "properties.hpp"
#include "reference/reference.hpp"
#include "schedule/scheduler.hpp"
#include "source/open.hpp"

namespace imf {
namespace {

enum class EngineKind : std::uint8_t { kv_graph, plain_graph, native, reference };

class Engines : public WithExample, public testing::WithParamInterface<EngineKind> {
 protected:
  void SetUp() override {
    if (GetParam() == EngineKind::native) {
      engine_ = load_native_engine(Package(export_example(Precision::fp32)), {.threads = 2});
      return;
    }
    engine_ =
        GetParam() == EngineKind::reference
            ? load_reference(*weights_, 1, {})
            : load_onnx_engine(
                  Package(export_example(Precision::fp32)),
                  {.decoder = GetParam() == EngineKind::kv_graph ? Decoder::kv : Decoder::plain,
                   .threads = 1});
  }

  /// The logits of a sequence that is fed all at once, alone, by the reference.
  std::vector<float> expected(const Tokens& input, const Tokens& fed) {
    const Sequences sequences = oracle_->encode(std::array{input}, meter_);
    return oracle_->decode(std::array{Feed{sequences[0].get(), fed}}, meter_)[0].values;
  }

  std::unique_ptr<const WeightSource> weights_ =
      open_weights({.location = IMF_EXAMPLE "/checkpoint"}, 0, {});
  std::shared_ptr<const Engine> engine_, oracle_ = load_reference(*weights_, 1, {});
  Meter meter_;
};

TEST_P(Engines, LogitsDependOnlyOnASequencesOwnInputAndTokens) {
  struct Tracked {
    std::unique_ptr<Sequence> sequence;
    Tokens input, fed;
  };
  EXPECT_TRUE(holds(
      [&] {
        std::vector<Tracked> all;
        for (int calls = pick(1, 2); calls > 0; --calls) {
          std::vector<Tokens> rows(pick(1, 3));
          for (Tokens& row : rows) row = tokenize(text_from({"м", "и", "р", "α"}, 1, 4));
          for (auto row = rows.begin(); auto& sequence : engine_->encode(rows, meter_))
            all.push_back({std::move(sequence), *row++, {}});
        }
        for (int pass = 0; pass < 4; ++pass) {
          const auto any = [&]() -> Tracked& {
            return all[pick(0, static_cast<int>(all.size()) - 1)];
          };
          if (const Tracked& parent = any(); pick(0, 1) == 0)
            all.push_back({parent.sequence->fork(), parent.input, parent.fed});
          if (Tracked& one = any(); pick(0, 1) == 0) {
            one.fed.resize(pick(0, static_cast<int>(one.fed.size())));
            one.sequence->rewind(one.fed.size());
          }
          std::swap(any(), any());

          std::vector<Feed> feeds;
          for (Tracked& one : std::span(all).first(all.size() - pick(0, 1))) {
            Tokens tokens(pick(1, 2), pick(100, 120));
            if (one.fed.empty()) tokens[0] = kPadToken;
            one.fed.insert(one.fed.end(), tokens.begin(), tokens.end());
            feeds.push_back({one.sequence.get(), tokens});
          }
          const std::vector<Logits> logits = engine_->decode(feeds, meter_);
          for (std::size_t i = 0; i < feeds.size(); ++i) {
            RC_ASSERT(all[i].sequence->length() == all[i].fed.size() &&
                      logits[i].size() == feeds[i].tokens.size());
            const std::vector<float> whole = expected(all[i].input, all[i].fed);
            RC_ASSERT(std::ranges::equal(logits[i].values,
                                         std::span(whole).last(logits[i].values.size()),
                                         [](float a, float b) { return std::abs(a - b) < 1e-3; }));
          }
        }
      },
      25));
}

TEST_P(Engines, SearchNeedsNothingButTheInterface) {
  const std::vector<Tokens> rows{tokenize("библиотека"), tokenize("мир")};
  const std::vector<OutputRules> rules(2, {.cap = 99});
  const auto greedy = greedy_search(*engine_, engine_->encode(rows, meter_), rules, meter_);
  EXPECT_EQ(greedy[0].output + " " + greedy[1].output, "biblioteka mir");
  RowQueue beams(Scheduler(engine_), {.beam = 3});
  beams.add({.input = "библиотека"});
  beams.add({.input = "мир"});
  EXPECT_EQ(beams.take(meter_)[0].output, "biblioteka");
  EXPECT_NEAR(beams.take(meter_)[0].log_prob, greedy[1].log_prob, 1e-4);
}

INSTANTIATE_TEST_SUITE_P(All, Engines,
                         testing::Values(EngineKind::kv_graph, EngineKind::plain_graph,
                                         EngineKind::native, EngineKind::reference));

}  // namespace
}  // namespace imf
