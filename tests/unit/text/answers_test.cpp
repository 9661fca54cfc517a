// A diacritizer's marks, loops, confidence and the callback for tokens.
#include <map>

#include "helpers.hpp"
#include "properties.hpp"
#include "text/reading.hpp"

namespace imf {
namespace {

Profile arabic_marks() { return {.scripts = {"Arab"}, .adds_marks = true}; }

std::string fatha_on_everything(const std::string& input) {
  std::string output;
  for (const char32_t point : code_points(input)) output += to_utf8({&point, 1}) + "\u064e";
  return output;
}

std::string repeated(const std::string& text, int times) {
  return times == 0 ? "" : text + repeated(text, times - 1);
}

TEST(Marks, OnlyTheModelsLettersGetThemAndTheWritersFormsStay) {
  Reading read(arabic_marks(), fatha_on_everything);
  EXPECT_EQ(read("\"بت\" ٣ DXB שם"), "\"بَتَ\" ٣ DXB שם");
  EXPECT_EQ(read("ﺑـــﺖ ﻻ ا\u0654"), "ﺑَـــﺖَ ﻻَ ا\u0654\u064e");
  EXPECT_EQ(read.asked.back(), "بت لا أ");
}

TEST(Marks, AVowelClosesItsLetterAndAShaddaDoesNot) {
  Reading read(arabic_marks(), fatha_on_everything);
  EXPECT_EQ(read("بُ ت"), "بُ تَ");
  EXPECT_EQ(read.asked.back(), "ب ت");
  EXPECT_EQ(read("ب\u0651"), "ب\u0651\u064e");
  EXPECT_EQ(read("بـُ"), "بـُ");
  EXPECT_EQ(Reading(arabic_marks(), [](const auto&) { return "ب\u0652"; })("ب\u0651"), "ب\u0651");
  EXPECT_EQ(Reading(arabic_marks(), [](const auto&) { return "ا\u0654"; })("ا"), "ا");
  const Profile hebrew{.scripts = {"Hebr"}, .adds_marks = true};
  EXPECT_EQ(Reading(hebrew, [](const auto&) { return "ש\u05b8\u05c2"; })("ש\u05c1"),
            "ש\u05c1\u05b8");
}

TEST(Marks, TheLexiconsWordsHaveTheirMarksGiven) {
  Reading read(arabic_marks(), fatha_on_everything);
  const TranslateOptions options{.lexicon = Lexicon({{"بت", "بُت"}})};
  const Translation answer = read.all({"بت"}, options)[0];
  EXPECT_EQ(answer.output, "بُت");
  EXPECT_EQ(answer.spans[0].source, SpanSource::lexicon);
  EXPECT_EQ(read("بِت", options), "بِتَ");
  EXPECT_TRUE(refuses([&] { return read("", {.lexicon = Lexicon({{"بت", "bat", 3}}, "f")}); },
                      "f: line 3: this model only adds marks"));
}

TEST(Marks, TakingTheNewOnesOffGivesTheInputBackWhateverTheModelWrites) {
  // No input holds these two, so each one in an answer is new.
  const std::string damma = "\u064f", qamats = "\u05b8";
  std::size_t added = 0;
  EXPECT_TRUE(holds(
      [&] {
        const std::string text = text_from(mixed_text(), 0, 20);
        const std::vector<std::string> after = {"",       damma, damma, qamats, damma + damma,
                                                "\u0654", "x",   "\xd9"};
        const int seed = pick(0, 7);
        Reading read({.unit = static_cast<Unit>(pick(0, 3)),
                      .scripts = {"Arab", "Hebr"},
                      .normal_form = static_cast<Normalization>(pick(0, 3)),
                      .adds_marks = true,
                      .longest = static_cast<std::size_t>(pick(4, 60))},
                     [&](const std::string& input) {
                       std::string output;
                       for (const char32_t point : code_points(input))
                         output += to_utf8({&point, 1}) +
                                   after[(point + output.size() + seed) % after.size()];
                       return output;
                     });
        std::u32string bare;
        for (const char32_t point : code_points(read(text, {.beam = pick(1, 2)}))) {
          if (point != U'\u064f' && point != U'\u05b8') {
            bare += point;
            continue;
          }
          const char32_t letter =
              *std::ranges::find_if_not(bare.rbegin(), bare.rend(), is_combining_mark);
          RC_ASSERT(is_letter(letter) &&
                    (script_of(letter) == "Arab" || script_of(letter) == "Hebr"));
          ++added;
        }
        RC_ASSERT(to_utf8(bare) == text);
      },
      250));
  EXPECT_GT(added, 100);
}

TEST(Loops, AreStoppedAtOnceAndCutBackToTheirFirstRound) {
  for (const int beam : {1, 3}) {
    Reading read({.unit = Unit::word}, [](const auto&) { return "ka" + repeated("жук", 200); });
    const Translation answer = read.all({"word."}, {.beam = beam})[0];
    EXPECT_EQ(answer.output, "kaжук.");
    EXPECT_TRUE(answer.loops && !answer.truncated);
    EXPECT_EQ(answer.confidence, 0);
    EXPECT_TRUE(beam > 1 || read.engine->longest < 100);
  }
}

TEST(Loops, WhatTheInputRepeatsIsNoLoop) {
  const auto shch = [](const std::string& input) { return repeated("shch", input.size() / 2); };
  EXPECT_EQ(Reading({}, shch)(repeated("щ", 9)), repeated("shch", 9));
  const std::string twice = repeated("This sentence is well over forty bytes long. ", 2) + "End";
  EXPECT_EQ(Reading({}, std::identity())(twice), twice);
  EXPECT_EQ(Reading({}, [](const auto&) { return repeated("ha", 500); })(repeated("ха", 8)),
            repeated("ha", 8));
}

TEST(Caps, GrowWithThePieceAndLeaveWholeCharacters) {
  std::string long_answer;
  for (char32_t point = U'一'; long_answer.size() < 700; ++point) append_utf8(long_answer, point);
  Reading read({.unit = Unit::line}, [&](const auto&) { return long_answer; });
  EXPECT_EQ(read(std::string(60, 'a')), long_answer);
  const Translation cut = read.all({"a"}, {.max_len = 7})[0];
  EXPECT_TRUE(cut.truncated && cut.output == "一丁");
  EXPECT_EQ(read.all({"a"}, {.raw = true})[0].tokens.size(), 256);
}

TEST(Confidence, OneDoubtfulTokenDecidesItsWordAndItsText) {
  Reading read({.unit = Unit::line}, std::identity());
  read.engine->before_pass = [&](const auto&) {
    read.engine->certainty = read.engine->passes.size() == 5 ? 4 : 20;
  };
  const Translation answer = read.all({"one two six\nten"}, {.batch_size = 1, .draft = false})[0];
  ASSERT_EQ(answer.spans.size(), 7);
  EXPECT_GT(std::min(answer.spans[0].confidence, answer.spans[4].confidence), 0.999);
  EXPECT_NEAR(answer.spans[2].confidence, std::exp(answer.log_prob), 1e-4);
  EXPECT_LT(answer.confidence, 0.7);
  EXPECT_EQ(answer.confidence, answer.spans[2].confidence);
}

TEST(NBest, RunnersUpChangeTheWordsThatCostLeast) {
  Reading read({.unit = Unit::word}, std::identity());
  const TranslateOptions options{.beam = 4, .n_best = 4};
  const std::vector<Hypothesis> both = read.all({"ab, cd"}, options)[0].n_best;
  const std::vector<Translation> words = read.all({"ab", "cd"}, options);
  std::multimap<double, std::string, std::greater<>> pairs;
  std::map<std::string, double> scores;
  for (const Hypothesis& first : words[0].n_best) {
    for (const Hypothesis& second : words[1].n_best) {
      pairs.emplace(first.score + second.score, "");
      scores[first.output + ", " + second.output] = first.score + second.score;
    }
  }
  ASSERT_EQ(both.size(), 4);
  for (auto pair = pairs.begin(); const Hypothesis& one : both)
    EXPECT_NEAR(scores.at(one.output), pair++->first, 1e-9);
}

TEST(Tokens, ReachTheCallbackInOrderAndAreNeverTakenBack) {
  EXPECT_TRUE(holds(
      [] {
        std::vector<std::string> texts(pick(1, 3));
        for (std::string& text : texts) text = text_from(mixed_text(), 0, 12);
        const std::vector<ScriptedEngine::Script> scripts{
            fatha_on_everything, first_word_twice, std::identity(),
            [](const std::string& input) { return input + repeated("жy", 90); }};
        Reading read({.unit = static_cast<Unit>(pick(0, 3)), .adds_marks = pick(0, 2) == 0},
                     scripts[pick(0, 3)]);
        std::vector<std::pair<std::size_t, int>> heard, expected;
        const std::vector<Translation> answers = read.all(
            texts,
            {.raw = pick(0, 3) == 0,
             .draft = pick(0, 1) == 0,
             .on_token = [&](std::size_t text, int token) { heard.emplace_back(text, token); }});
        for (std::size_t text = 0; text < texts.size(); ++text) {
          for (const int token : answers[text].tokens) expected.emplace_back(text, token);
        }
        RC_ASSERT(heard == expected);
      },
      100));
}

TEST(Tokens, ComeWhileThePieceIsStillDecoded) {
  for (const bool adds_marks : {false, true}) {
    Reading read({.unit = Unit::line, .adds_marks = adds_marks}, std::identity());
    std::vector<std::size_t> passes;
    read("the quick brown fox jumps over the lazy dog, and then it runs far away into the woods",
         {.on_token = [&](auto, auto) { passes.push_back(read.engine->passes.size()); }});
    EXPECT_LT(passes.front(), passes.back());
    EXPECT_LT(passes.back(), passes.size() / 2);  // Drafts were at work.
  }
}

}  // namespace
}  // namespace imf
