#include <gtest/gtest.h>

#include <map>
#include <random>

#include "properties.hpp"
#include "schedule/scheduler.hpp"
#include "search/scripted_engine.hpp"

namespace imf {
namespace {

/// Marks each vowel, and gives up at a full stop.
std::string accented(const std::string& text) {
  std::string out;
  for (const char byte : text.substr(0, text.find('.'))) {
    out += byte;
    if (std::string_view("aeiou").find(byte) != std::string_view::npos) out += "\u0301";
  }
  return out;
}

/// Greek in Latin letters. One letter takes two, one is silent, and one depends on the next.
std::string romanized(const std::string& text) {
  static const std::map<std::string, std::string> spellings{{"α", "a"}, {"β", "v"}, {"θ", "th"},
                                                            {"κ", "k"}, {"λ", "l"}, {"ο", "o"},
                                                            {"ς", ""},  {"γ", "g"}};
  std::string out;
  for (std::size_t at = 0; at < text.size(); at += 2)
    out += text.substr(at, 4) == "γκ" ? "n" : spellings.at(text.substr(at, 2));
  return out;
}

std::vector<std::string> greek_words(std::size_t count) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::string> words(count);
  for (std::string& word : words) {
    for (std::size_t letters = 4 + random() % 6; letters > 0; --letters)
      word += std::string_view("αβθκλοςγ").substr(2 * (random() % 8), 2);
  }
  return words;
}

struct DraftRun {
  DraftRun(const ScriptedEngine::Script& script, const std::vector<std::string>& texts,
           const SearchOptions& options, bool is_large = false)
      : engine(std::make_shared<ScriptedEngine>(script)) {
    if (is_large) engine->wait_for_memory();
    RowQueue queue(Scheduler(engine), options);
    for (const std::string& text : texts) queue.add({.input = text});
    Meter meter;
    while (rows.size() < texts.size()) rows.push_back(queue.take(meter)[0]);
  }

  std::shared_ptr<ScriptedEngine> engine;
  std::vector<Hypothesis> rows;
};

constexpr const char* kSentence =
    "the quick brown fox jumps over the lazy dog and θάλασσα 海 again";

TEST(Drafts, ChangeNeitherTokensNorScores) {
  EXPECT_TRUE(holds(
      [] {
        std::vector<std::string> texts(pick(1, 4));
        for (std::string& text : texts)
          text = text_from({"a", "b", "ab", "é", "海", "😀", "c."}, 1, 25);
        const std::string junk = text_from({"", "\xff", "\xe6", "\x80", "bab"}, 1, 2);
        const auto script = [&](const std::string& text) {
          return accented(text.substr(0, text.size() / 2) + junk + text.substr(text.size() / 3));
        };
        const int cap = pick(1, 80);
        const DraftRun plain(script, texts, {.max_len = cap, .draft = false});
        const DraftRun drafted(script, texts, {.max_len = cap, .batch_size = pick(0, 2)},
                               pick(0, 1) == 1);
        for (std::size_t i = 0; i < texts.size(); ++i) {
          RC_ASSERT(drafted.rows[i].output == plain.rows[i].output);
          RC_ASSERT(drafted.rows[i].tokens == plain.rows[i].tokens);
          RC_ASSERT(drafted.rows[i].log_prob == plain.rows[i].log_prob);
          RC_ASSERT(drafted.rows[i].truncated == plain.rows[i].truncated);
        }
      },
      60));
}

TEST(Drafts, SavePassesFromTheFirstRowAndMoreOnceTheyHaveLearned) {
  const std::size_t tokens = accented(kSentence).size() + 1;
  EXPECT_EQ(DraftRun(accented, {kSentence}, {.draft = false}).engine->passes.size(), tokens);
  const std::size_t cold = DraftRun(accented, {kSentence}, {}).engine->passes.size();
  EXPECT_LT(2 * cold, tokens);
  const DraftRun twice(accented, {kSentence, kSentence}, {.batch_size = 1});
  EXPECT_LT(10 * (twice.engine->passes.size() - cold), tokens);
}

TEST(Drafts, FindTheirPlaceAfterTheModelSkipsWords) {
  const auto skipping = [](const std::string& text) { return text.substr(0, 8) + text.substr(20); };
  EXPECT_LT(DraftRun(skipping, {kSentence}, {}).engine->passes.size(), 20);
}

TEST(Drafts, StopAtAnEndTokenInTheirMidst) {
  const DraftRun run(accented, {"bcdfghjklmnp.qrstvwxyz"}, {});
  EXPECT_EQ(run.rows[0].output, "bcdfghjklmnp");
  EXPECT_FALSE(run.rows[0].truncated);
  EXPECT_GT(run.engine->longest, 14);
}

TEST(Drafts, NeverCrossTheCap) {
  const DraftRun run(accented, {"bcdfghjklmnpqrstvwxyz"}, {.max_len = 9});
  EXPECT_EQ(run.rows[0].output, "bcdfghjkl");
  EXPECT_TRUE(run.rows[0].truncated);
  EXPECT_EQ(run.engine->longest, 9);
  EXPECT_LT(run.engine->passes.size(), 5);
}

TEST(Drafts, LearnHowAModelSpellsWhatItDoesNotCopy) {
  const DraftRun plain(romanized, greek_words(100), {.batch_size = 1, .draft = false});
  const DraftRun drafted(romanized, greek_words(100), {.batch_size = 1}, /*is_large=*/true);
  EXPECT_LT(3 * drafted.engine->passes.size(), plain.engine->passes.size());
  for (std::size_t i = 0; i < plain.rows.size(); ++i) {
    EXPECT_EQ(drafted.rows[i].tokens, plain.rows[i].tokens);
    EXPECT_EQ(drafted.rows[i].log_prob, plain.rows[i].log_prob);
  }
}

TEST(Drafts, SpellNothingInAFullPass) {
  std::vector<std::string> words = greek_words(900);
  const std::size_t needed =
      DraftRun(romanized, words, {.batch_size = 300, .draft = false}).engine->tokens;
  EXPECT_LT(DraftRun(romanized, words, {.batch_size = 300}, /*is_large=*/true).engine->tokens,
            1.01 * needed);
}

TEST(Drafts, BackOffWhereNothingCanBeGuessed) {
  const auto unrelated = [](const std::string& text) {
    return std::to_string(std::hash<std::string>()(text) % 900'000'000 + 100'000'000);
  };
  std::vector<std::string> texts(200);
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = std::string(i % 50 + 1, 'a' + i / 50);
  EXPECT_LT(DraftRun(unrelated, texts, {.batch_size = 1}).engine->tokens, 1.1 * 10 * 200);
  // A large model's pass has time to spare for a doubtful guess or two.
  const DraftRun large(unrelated, texts, {.batch_size = 1}, /*is_large=*/true);
  EXPECT_LT(large.engine->tokens, 3 * large.engine->passes.size());
}

}  // namespace
}  // namespace imf
