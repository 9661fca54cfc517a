#include "schedule/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "helpers.hpp"
#include "search/scripted_engine.hpp"

namespace imf {
namespace {

class Scheduling : public testing::Test {
 protected:
  RowQueue queue(int batch_size = 0) {
    return {scheduler_, {.batch_size = batch_size, .draft = false}};
  }
  std::string take(RowQueue& rows) { return rows.take(meter_)[0].output; }

  const std::shared_ptr<ScriptedEngine> engine_ =
      std::make_shared<ScriptedEngine>([](const std::string& text) { return text; });
  const Scheduler scheduler_{engine_};
  Meter meter_;
};

TEST_F(Scheduling, AnAnswerLeavesWhenItIsFinished) {
  RowQueue rows = queue();
  rows.add({.input = "ab"});
  rows.add({.input = std::string(50, 'x')});
  EXPECT_EQ(take(rows), "ab");
  EXPECT_EQ(engine_->passes, std::vector<std::size_t>(3, 2));
  EXPECT_FALSE(rows.is_done(1));
  EXPECT_EQ(take(rows), std::string(50, 'x'));
}

TEST_F(Scheduling, AWaitingRowTakesTheFirstFreePlace) {
  RowQueue rows = queue(2);
  for (const char* text : {"eight by", "ab", "cd", "ef"}) rows.add({.input = text});
  EXPECT_EQ(take(rows), "eight by");
  EXPECT_EQ(engine_->passes, std::vector<std::size_t>(9, 2));
  for (const std::size_t ticket : {1, 2, 3}) EXPECT_TRUE(rows.is_done(ticket));
}

TEST_F(Scheduling, LongRowsKeepWithinTheBudget) {
  RowQueue rows = queue();
  for (int i = 0; i < 5; ++i) rows.add({.input = std::string(110, 'a' + i)});
  for (int i = 0; i < 5; ++i) EXPECT_EQ(take(rows), std::string(110, 'a' + i));
  EXPECT_EQ(std::ranges::max(engine_->passes), 2);
}

TEST_F(Scheduling, CallersOfLikeWorkSharePasses) {
  RowQueue many = queue(), fewer = queue();
  for (int i = 0; i < 5000; ++i) many.add({.input = "word"});
  for (int i = 0; i < 1000; ++i) fewer.add({.input = "ab"});
  EXPECT_EQ(take(fewer), "ab");
  EXPECT_EQ(engine_->passes.size(), 3);
  EXPECT_GT(engine_->passes[0], 96);
  EXPECT_EQ(take(many), "word");
}

TEST_F(Scheduling, AShortCallIsAnsweredWhileALongOnesPassRuns) {
  RowQueue heavy(scheduler_, {.max_len = 12256, .beam = 16});
  heavy.add({.input = "heavy"});
  const auto ask = [&](int words) {
    RowQueue light = queue();
    for (int i = 0; i < words; ++i) light.add({.input = "ab"});
    return std::pair(take(light), light.callers());
  };
  std::vector<std::pair<std::string, std::size_t>> answers;
  engine_->before_pass = [&, is_first = true](auto) mutable {
    if (!std::exchange(is_first, false)) return;
    for (const int words : {2, 200})
      answers.push_back(std::async(std::launch::async, ask, words).get());
  };
  EXPECT_EQ(take(heavy), "heavy");
  EXPECT_EQ(answers, (decltype(answers){{"ab", 1}, {"ab", 1}}));
}

TEST_F(Scheduling, RowsThatFillTheBudgetHoldUpNoOtherCaller) {
  // One row of either takes the whole budget.
  RowQueue first(scheduler_, {.max_len = 60000, .beam = 2}),
      second(scheduler_, {.max_len = 60000, .beam = 2});
  RowQueue words = queue();
  for (int i = 0; i < 2; ++i) {
    first.add({.input = std::string(110, 'a')});
    second.add({.input = std::string(110, 'b')});
  }
  for (int i = 0; i < 20'000; ++i) words.add({.input = "ab"});
  for (int i = 0; i < 500; ++i) EXPECT_EQ(take(words), "ab");
  EXPECT_LT(engine_->passes.size(), 110);
  // A third of the reserve's 256 sequences, beside one row of beams.
  EXPECT_LE(std::ranges::max(engine_->passes), 85 + 2);
  // Nor do the words pass those rows for ever.
  EXPECT_EQ(take(first), std::string(110, 'a'));
  EXPECT_EQ(take(second), std::string(110, 'b'));
  EXPECT_LT(engine_->passes.size(), 250);
}

TEST_F(Scheduling, CallersTakeTurnsByBytesAndNotByRows) {
  RowQueue paragraphs(scheduler_, {.max_len = 1, .batch_size = 96}),
      words(scheduler_, {.max_len = 1});
  for (int i = 0; i < 200; ++i) paragraphs.add({.input = std::string(1200, 'x')});
  for (int i = 0; i < 1200; ++i) words.add({.input = "word"});
  for (int i = 0; i < 1200; ++i) take(words);
  // The words have the bytes of four paragraphs.
  EXPECT_TRUE(paragraphs.is_done(2));
  EXPECT_FALSE(paragraphs.is_done(6));
}

TEST_F(Scheduling, AFarLighterBatchStartsBesideOneThatRuns) {
  const auto padding =
      std::make_shared<ScriptedEngine>([](const std::string& text) { return text; }, false);
  const Scheduler shared(padding, true);
  RowQueue light(shared, {}), heavy(shared, {.max_len = 500});
  heavy.add({.input = std::string(400, 'x')});
  padding->before_pass = [&](auto) {
    if (padding->passes.size() == 5) light.add({.input = "ab"});
  };
  padding->after_pass = [&] {
    if (padding->passes.size() == 20) {
      EXPECT_TRUE(light.is_done(0));
    }
  };
  EXPECT_EQ(take(heavy), std::string(400, 'x'));
}

TEST_F(Scheduling, UsageCountsRowsAndTokens) {
  RowQueue rows = queue(2);
  for (const char* text : {"a", "long one", "third", "fourth"}) rows.add({.input = text});
  EXPECT_EQ(scheduler_.usage().waiting_rows, 4);
  EXPECT_EQ(take(rows), "a");
  const ModelUsage usage = scheduler_.usage();
  EXPECT_EQ(std::pair(usage.waiting_rows, usage.running_rows), std::pair(2UL, 1UL));
  take(rows);
  EXPECT_EQ(std::pair(rows.tokens().input, rows.tokens().output), std::pair(9UL, 9UL));
}

TEST_F(Scheduling, ACallCancelledInMidPassLeavesOtherRowsUnharmed) {
  RowQueue other = queue();
  other.add({.input = "unharmed"});
  {
    RowQueue cancelled = queue();
    cancelled.add({.input = "never finished"});
    Meter meter;
    engine_->before_pass = [&](auto) {
      if (engine_->passes.size() == 3) meter.cancel();
    };
    EXPECT_THROW(cancelled.take(meter), Meter::Cancelled);
    engine_->before_pass = nullptr;
  }
  const Hypothesis result = other.take(meter_)[0];
  EXPECT_EQ(engine_->passes, (std::vector<std::size_t>{2, 2, 2, 1, 1, 1, 1, 1, 1}));
  other.add({.input = "unharmed"});
  EXPECT_EQ(result.output, "unharmed");
  EXPECT_EQ(result.log_prob, other.take(meter_)[0].log_prob);
}

TEST_F(Scheduling, SharedBatchesTakeOthersRowsOfLikeLengthAndSurviveACancelledPass) {
  const auto padding =
      std::make_shared<ScriptedEngine>([](const std::string& text) { return text; }, false);
  const Scheduler shared(padding, true);
  const std::string long_text(90, 'x');
  RowQueue other(shared, {}), longer(shared, {});
  longer.add({.input = long_text});
  other.add({.input = "abc"});
  {
    RowQueue cancelled(shared, {});
    cancelled.add({.input = "never"});
    Meter meter;
    padding->before_pass = [&](auto) {
      if (padding->passes.size() == 2) meter.cancel();
    };
    EXPECT_THROW(cancelled.take(meter), Meter::Cancelled);
    padding->before_pass = nullptr;
  }
  EXPECT_EQ(take(other), "abc");
  EXPECT_EQ(padding->passes, (std::vector<std::size_t>{2, 2, 1, 1, 1, 1}));
  EXPECT_EQ(take(longer), long_text);
}

TEST_F(Scheduling, BadLogitsFailOnlyTheirOwnCaller) {
  RowQueue good = queue(), bad = queue();
  good.add({.input = "all is well"});
  bad.add({.input = "oh!"});
  EXPECT_EQ(take(good), "all is well");
  EXPECT_TRUE(refuses([&] { take(bad); }, "NaN"));
}

TEST_F(Scheduling, AProgressCallbackMayUseTheSameModel) {
  RowQueue outer = queue();
  outer.add({.input = "outer"});
  std::string inner_answer;
  engine_->before_pass = [&, is_inside = false](auto) mutable {
    if (std::exchange(is_inside, true)) return;
    RowQueue inner = queue();
    inner.add({.input = "inner"});
    inner_answer = take(inner);
  };
  EXPECT_EQ(take(outer), "outer");
  EXPECT_EQ(inner_answer, "inner");
}

TEST_F(Scheduling, AProgressCallbackMayWaitForAnotherThreadsCall) {
  RowQueue outer = queue(), inner = queue();
  outer.add({.input = "outer"});
  for (const char* text : {"half done by then", "a"}) inner.add({.input = text});
  std::future<std::string> answers;
  bool was_answered = false;
  Meter meter(
      [&](auto, auto, auto) {
        if (engine_->passes.size() < 2 || answers.valid()) return;
        answers = std::async(std::launch::async, [&] {
          const std::string first = take(inner);
          return first + ", " + take(inner);
        });
        was_answered = answers.wait_for(std::chrono::seconds(20)) == std::future_status::ready;
      },
      "decoding", 1);
  // The meter reports at most 20 times a second, and this makes it do so in mid-call.
  engine_->before_pass = [&](auto) {
    if (engine_->passes.size() == 2) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  EXPECT_EQ(outer.take(meter)[0].output, "outer");
  EXPECT_TRUE(was_answered);
  EXPECT_EQ(answers.get(), "half done by then, a");
}

TEST_F(Scheduling, ACallbackThatBlocksBetweenPassesCostsOthersNoWork) {
  RowQueue blocked = queue(), other = queue();
  blocked.add({.input = "blocked"});
  other.add({.input = "another"});
  std::string answer;
  Meter meter(
      [&](auto, auto, auto) {
        if (engine_->passes.size() == 1)
          answer = std::async(std::launch::async, [&] { return take(other); }).get();
      },
      "decoding", 1);
  // This makes the meter's next report fall just after the first pass.
  engine_->after_pass = [&] {
    if (engine_->passes.size() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  EXPECT_EQ(blocked.take(meter)[0].output, "blocked");
  EXPECT_EQ(answer, "another");
  EXPECT_EQ(engine_->passes, std::vector<std::size_t>(8, 2));
}

TEST_F(Scheduling, ThreadsComeAndGoAndCancel) {
  std::atomic<int> answers = 0;
  const auto call = [&](int thread) {
    for (int round = 0; round < 40; ++round) {
      const std::string text = fmt::format("{} of thread {}", round, thread);
      RowQueue rows(scheduler_, {.beam = 1 + thread / 5, .batch_size = thread % 2});
      for (const std::string& row : {text, text + " is left behind"}) rows.add({.input = row});
      Meter meter;
      if (round % 4 == 0) meter.cancel();
      try {
        answers += rows.take(meter)[0].output == text ? 1 : -1000;
      } catch (const Meter::Cancelled&) {
        EXPECT_EQ(round % 4, 0);
      }
    }
  };
  std::vector<JoiningThread> threads(6);
  for (int i = 0; i < 6; ++i) threads[i] = JoiningThread(call, i);
  threads.clear();
  EXPECT_EQ(answers, 6 * 30);
}

}  // namespace
}  // namespace imf
