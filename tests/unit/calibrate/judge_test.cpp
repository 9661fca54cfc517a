#include "calibrate/judge.hpp"

#include <gtest/gtest.h>

#include "helpers.hpp"

namespace imf {
namespace {

/// It copies its input, but where that has a trigger. There it writes 'z', and after a 'z' it goes
/// on writing them for ever.
class RunawayEngine final : public Engine {
 public:
  explicit RunawayEngine(std::string triggers) : triggers_(std::move(triggers)) {}

  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }
  [[nodiscard]] std::size_t batch_limit(std::size_t /*source*/,
                                        std::size_t /*output*/) const override {
    return 1;
  }
  [[nodiscard]] Sequences encode(std::span<const Tokens> rows, Meter& /*meter*/) const override {
    Sequences sequences;
    for (const Tokens& row : rows) sequences.push_back(std::make_unique<Held>(row));
    return sequences;
  }
  [[nodiscard]] std::vector<Logits> decode(std::span<const Feed> feeds,
                                           Meter& /*meter*/) const override {
    constexpr int kRunaway = 'z' + kFirstByteToken;
    std::vector<Logits> all;
    for (const Feed& feed : feeds) {
      Logits& own = all.emplace_back(
          Logits{std::vector<float>(feed.tokens.size() * kByteVocabulary), kByteVocabulary});
      for (std::size_t at = 0; at < feed.tokens.size(); ++at) {
        const int copied = static_cast<const Held*>(feed.sequence)->ids.at(at);
        const bool slips =
            feed.tokens[at] == kRunaway ||
            triggers_.find(static_cast<char>(copied - kFirstByteToken)) != std::string::npos;
        own.values[at * kByteVocabulary + (slips ? kRunaway : copied)] = 20;
      }
    }
    return all;
  }

 private:
  struct Held final : Sequence {
    explicit Held(Tokens ids) : ids(std::move(ids)) {}
    [[nodiscard]] std::size_t length() const override { return 0; }
    [[nodiscard]] std::unique_ptr<Sequence> fork() const override {
      return std::make_unique<Held>(*this);
    }
    void rewind(std::size_t /*length*/) override {}
    Tokens ids;
  };

  std::string triggers_;
  EngineTraits traits_;
};

std::vector<Record> copying_pairs() {
  std::vector<Record> pairs;
  for (int i = 100; i < 200; ++i) {
    const std::string text = fmt::format("{}{}cdef!?", i, i == 100 ? '#' : 'b');
    pairs.push_back({.input = text, .targets = {text}});
  }
  return pairs;
}

TEST(Judge, ARowThatWouldRunAwayCountsAsOneError) {
  const Judge judge("pairs", copying_pairs(), RunawayEngine("!"), {}, {});
  EXPECT_NEAR(judge.error_rate(), 100.0 / 11, 1e-6);
  EXPECT_NEAR(judge.loss_of(RunawayEngine("!#"), {}).rise, 1, 1e-6);
  EXPECT_NEAR(judge.loss_of(RunawayEngine("!c"), {}).rise, 100, 1e-6);
  EXPECT_TRUE(refuses([&] { Judge("pairs", copying_pairs(), RunawayEngine("1bcdef"), {}, {}); },
                      "most of its targets"));
}

TEST(Judge, AChoiceThatIsRightByLuckEarnsNothing) {
  const Judge judge("pairs", copying_pairs(), RunawayEngine("!"), {}, {});
  EXPECT_NEAR(judge.loss_of(RunawayEngine(""), {}).rise, 100, 0.01);
}

TEST(Judge, ATargetThatRanAwayCountsAsOneHardRow) {
  std::vector<Record> pairs = copying_pairs();
  pairs.push_back({.input = std::string(300, 'a'), .targets = {std::string(300, 'b')}});
  EXPECT_NEAR(Judge("pairs", pairs, RunawayEngine("!"), {}, {}).errors(), 103, 1e-6);
}

TEST(Judge, TheClosestOfSeveralAnswersCounts) {
  std::vector<Record> pairs = copying_pairs();
  for (Record& pair : pairs) pair.targets = {"abc", pair.input, "xyw"};
  EXPECT_NEAR(Judge("pairs", pairs, RunawayEngine("!"), {}, {}).errors(), 100, 1e-6);
}

}  // namespace
}  // namespace imf
