#include "text/windows.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

std::string windows(std::string_view text, std::size_t limit) {
  std::string shown;
  for (const Window& window : split_windows(text, limit)) {
    EXPECT_LE(window.text.size(), limit);
    shown += fmt::format("[{}]{}", window.text, window.separator);
  }
  return shown;
}

TEST(Windows, SentencesComeBeforeWordsAndWordsBeforeCharacters) {
  EXPECT_EQ(windows("One two.  Three four five", 20), "[One two.]  [Three four five]");
  EXPECT_EQ(windows("\"Go!\" he said at 3.14 now", 18), "[\"Go!\"] [he said at 3.14] [now]");
  EXPECT_EQ(windows("你好。再见了", 12), "[你好。][再见了]");
  EXPECT_EQ(windows("កខ\u200bគឃង", 12), "[កខ]\u200b[គឃង]");
  EXPECT_EQ(windows("  abcdef ", 4), "[]  [abcd][ef ]");
  EXPECT_EQ(windows("short", 5), "[short]");
}

TEST(Windows, SentencesEndInManyScripts) {
  EXPECT_EQ(windows("ཀ་ཁ། ག་ང ཅ", 23), "[ཀ་ཁ།] [ག་ང ཅ]");
  EXPECT_EQ(windows("ሰ፧ ለ ም", 11), "[ሰ፧] [ለ ም]");
  EXPECT_EQ(windows("好。「再见」", 12), "[好。][「再见」]");
  EXPECT_EQ(windows("好。再？！了", 12), "[好。][再？！了]");
}

TEST(Windows, AVowelStaysWithTheConsonantThatItIsWrittenBefore) {
  EXPECT_EQ(windows("ไปโรงเรียน", 18), "[ไปโรง][เรียน]");
  EXPECT_EQ(windows("ໄປໂຮງ", 9), "[ໄປ][ໂຮງ]");
}

TEST(Windows, NeverCutInsideACharacter) {
  EXPECT_EQ(windows("ééé", 5), "[éé][é]");
  EXPECT_EQ(windows("abce\u0301", 5), "[abc][e\u0301]");
  EXPECT_EQ(windows("e\u0301\u0301\u0301", 4), "[e\u0301][\u0301\u0301]");
}

}  // namespace
}  // namespace imf
