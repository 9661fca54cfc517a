#include <gtest/gtest.h>

#include <set>

#include "properties.hpp"
#include "schedule/scheduler.hpp"
#include "search/loops.hpp"
#include "search/next_byte.hpp"
#include "search/scripted_engine.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

/// The scripted model writes `written`, byte for byte, whatever it is fed.
std::vector<Decoded> decoded(const std::string& source, const std::string& written,
                             const SearchOptions& options, const std::string& prefix = {}) {
  RowQueue queue(Scheduler(std::make_shared<ScriptedEngine>([&](const auto&) { return written; })),
                 options);
  queue.add({.prefix = prefix, .input = source});
  Meter meter;
  return queue.take(meter);
}

std::string kept(const std::string& source, const std::string& written, int beam = 1) {
  return decoded(source, written, {.max_len = 1, .beam = beam, .keep_letters = true})[0].output;
}

TEST(KeptLetters, OnlyTheModelsMarksAreAdded) {
  for (const int beam : {1, 3}) {
    SCOPED_TRACE(beam);
    EXPECT_EQ(kept("ab", "a\u0301b\u0300\u0301", beam), "a\u0301b\u0300\u0301");
    EXPECT_EQ(kept("abc", "ax\u0301c", beam), "ab\u0301c");
    EXPECT_EQ(kept("abc", "a", beam), "abc");
    EXPECT_EQ(kept("a", "abc\u0301", beam), "a");
    // The wrong letter has the lead byte of the marks, and the right one has another.
    EXPECT_EQ(kept("بت", "بمَ", beam), "بتَ");
  }
}

TEST(KeptLetters, GivenMarksStayAndAreNotDoubled) {
  EXPECT_EQ(kept("a\u0301b", "a\u0300\u0300b"), "a\u0301\u0300b");
  EXPECT_EQ(kept("a\u0301b", "a\u0301\u0301b"), "a\u0301b");
  EXPECT_EQ(kept("\u0301a", "xya"), "\u0301a");
}

TEST(KeptLetters, ALoopOfMarksIsCut) {
  EXPECT_EQ(kept("a", "a\u0301\u0301\u0301\u0301\u0301\u0301"), "a\u0301\u0301\u0301\u0301");
}

TEST(KeptLetters, ThePrefixIsNotCopied) {
  EXPECT_EQ(decoded("ab", "", {.keep_letters = true}, "x: ")[0].output, "ab");
}

TEST(KeptLetters, HoldWhateverTheModelWritesAndDraftsChangeNothing) {
  EXPECT_TRUE(holds(
      [] {
        const std::string source = text_from({"a", "b", "é", "海", "😀", " "}, 1, 12);
        const std::string written = text_from(
            {"a", "b", "é", "海", "😀", "\u0301", "\u20d7", "\xcc", "\x80", source}, 0, 12);
        const Hypothesis plain =
            decoded(source, written, {.draft = false, .keep_letters = true})[0];
        const Hypothesis drafted = decoded(source, written, {.keep_letters = true})[0];
        RC_ASSERT(drafted.tokens == plain.tokens);
        RC_ASSERT(drafted.log_prob == plain.log_prob);
        std::vector<Decoded> all =
            decoded(source, written, {.beam = pick(2, 4), .keep_letters = true});
        std::set<std::string> outputs;
        for (const Hypothesis& one : all) RC_ASSERT(outputs.insert(one.output).second);
        outputs.insert(plain.output);
        for (const std::string& output : outputs) {
          std::u32string letters = code_points(output);
          std::erase_if(letters, [](char32_t c) {
            return (c >= U'\u0300' && c < U'\u0340') || c == U'\u20d7';
          });
          RC_ASSERT(to_utf8(letters) == source);
        }
      },
      40));
}

TEST(ValidUtf8, AllowsExactlyWhatStartsACharacter) {
  const auto could_be_text = [](const std::string& bytes) {
    for (std::size_t more = 0; more < 4; ++more) {
      if (is_utf8(bytes + std::string(more, '\x80')) || is_utf8(bytes + std::string(more, '\xa0')))
        return true;
    }
    return false;
  };
  for (const std::string start :
       {"", "é", "\xc2", "\xe0", "\xe0\xa0", "\xed", "\xf0", "\xf4", "\xf4\x8f\xbf"}) {
    Tokens tokens = tokenize(start);
    tokens.pop_back();
    const NextByte next(tokens);
    for (int byte = 0; byte < 256; ++byte)
      EXPECT_EQ(next.allows(byte + 3), could_be_text(start + static_cast<char>(byte)))
          << start << byte;
    EXPECT_EQ(next.allows(kEndToken), is_utf8(start));
    for (const int other : {0, 2, 259, 383}) EXPECT_FALSE(next.allows(other));
  }
}

TEST(ValidUtf8, TheCapDropsHalfACharacter) {
  for (const int beam : {1, 4}) {
    const std::vector<Decoded> all =
        decoded("x", "é海", {.max_len = 4, .beam = beam, .valid_utf8 = true});
    EXPECT_EQ(all[0].output, "é");
    EXPECT_TRUE(all[0].truncated);
    std::set<std::string> outputs;
    for (const Hypothesis& one : all) outputs.insert(one.output);
    EXPECT_EQ(outputs.size(), beam);
  }
}

TEST(Loops, AreToldFromLongOutputs) {
  std::string loop = "it began well, ", counting;
  for (int i = 0; i < 100; ++i) {
    loop += "and so ";
    counting += std::to_string(i * i) + " ";
  }
  EXPECT_TRUE(LoopWatch("a").would_stop(tokenize(loop + "on")));
  EXPECT_FALSE(LoopWatch("a").would_stop(tokenize("murmur, banana")));
  EXPECT_TRUE(decoded("a", loop, {})[0].loops);
  EXPECT_FALSE(decoded("a", counting, {})[0].loops);
  EXPECT_FALSE(decoded(loop, loop, {})[0].loops);
}

}  // namespace
}  // namespace imf
