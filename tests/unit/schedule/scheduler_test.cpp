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

TEST_F(Scheduling, CallersSharePassesAndAShortCallDoesNotWaitForALongOne) {
  RowQueue many = queue(), one = queue();
  for (int i = 0; i < 5000; ++i) many.add({.input = "word"});
  one.add({.input = "ab"});
  EXPECT_EQ(take(one), "ab");
  EXPECT_EQ(engine_->passes.size(), 3);
  EXPECT_GT(engine_->passes[0], 10);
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
  RowQueue longer(shared, {}), other(shared, {});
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
