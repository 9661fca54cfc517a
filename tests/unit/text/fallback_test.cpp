// A zip with no profile must do no worse than raw decoding on its own kind of input.
#include <map>

#include "helpers.hpp"
#include "text/reading.hpp"

namespace imf {
namespace {

/// Expects the model to be given this input whole, once, and its answer to come back unchanged.
void expect_as_raw(const Profile& profile, const std::string& input, const std::string& output) {
  Reading read(profile,
               [&](const std::string& asked) { return asked == input ? output : "wrong"; });
  EXPECT_EQ(read(input), output);
  EXPECT_EQ(read.asked, std::vector{input});
}

TEST(Fallback, HarmsNoSentenceG2p) {
  const Profile g2p{.scripts = {"Latn"}, .is_g2p = true};
  expect_as_raw(g2p, "Les amis ont 2 ans.", "le zami ɔ̃ dø zɑ̃");
  expect_as_raw(g2p, "don't", "doʊnt");
  expect_as_raw(g2p, "No, no. No; no no no no no no", "noʊ noʊ noʊ noʊ noʊ noʊ noʊ noʊ noʊ");
  expect_as_raw({.scripts = *scripts_named("Hans")},
                "今天天气很好我们一起去公园散步然后回家吃晚饭再看电影",
                "jin tian tian qi hen hao wo men yi qi qu gong yuan san bu ran hou hui jia");
}

TEST(Fallback, HarmsNoTypedLanguageTag) {
  expect_as_raw({}, "<eng-us>: hello", "həˈloʊ");
  expect_as_raw({.scripts = {"Latn"}}, "<fra>: les amis", "le zami");
}

TEST(Fallback, HarmsNoModelThatRestoresLatinLetters) {
  expect_as_raw({.scripts = {"Latn"}}, "Duong di den Hue, 5 km.", "Đường đi đến Huế, 5 km.");
  expect_as_raw({.marked_scripts = {"Arab"}}, "di den", "đi đến");
}

TEST(Fallback, HarmsNoKhmerWordThatEndsInAVowelSign) {
  for (const char* word : {"ភាសា", "សង់ផ្ទះ", "ខ្ញុំ"})
    expect_as_raw({.scripts = {"Khmr"}}, word, "pheasa");
}

TEST(Fallback, AnUnknownScriptMeansEveryLetter) {
  EXPECT_EQ(scripts_named("Zyyy"), Scripts());
  EXPECT_EQ(scripts_named("IPA"), std::nullopt);
  EXPECT_EQ(scripts_named("cyrl+Aran, Kore"), (Scripts{"Cyrl", "Arab", "Hang", "Hani"}));
  for (const char* word : {"мир", "word", "ភាសា", "한국"}) expect_as_raw({}, word, "answer");
}

TEST(Fallback, LatinWordsAmongThoseOfAnotherScriptAreCopied) {
  Reading read({}, in_angles);
  EXPECT_EQ(read("новый iPhone"), "⟨новый⟩ iPhone");
  EXPECT_EQ(read("كتاب جديد (PDF)"), "⟨كتاب جديد (⟩PDF)");
  EXPECT_EQ(read("我们一起去买iPhone和iPad"), "⟨我们一起去买⟩iPhone⟨和⟩iPad");
  EXPECT_EQ(read("<a href=x title=y>Nokia</a> и мир"), "<a href=x title=y>Nokia</a> ⟨и мир⟩");
  EXPECT_EQ(read("мир PDF\nword\rдом PDF"), "⟨мир⟩ PDF\n⟨word⟩\r⟨дом⟩ PDF");
}

TEST(Fallback, HarmsNoLatinModelOrMixedWord) {
  expect_as_raw({}, "α helix", "ælfə hilɪks");
  expect_as_raw({}, "the word λόγος", "ðə wɜd loʊɡɒs");
  expect_as_raw({}, "кIант", "kant");
  expect_as_raw({}, "<rus>: новый DVD", "novɨj dividi");
  expect_as_raw({.scripts = {"Cyrl", "Latn"}}, "новый DVD", "novyj DVD");
}

TEST(Fallback, AWordModelGoesWordByWordOnceItsLineFails) {
  Reading read({}, first_word_twice);
  EXPECT_EQ(read("«да»"), "«xдада»");
  EXPECT_EQ(read("да, и"), "xдада, xии");
  EXPECT_EQ(read.asked, (std::vector<std::string>{"да", "да, и", "да", "и"}));
}

TEST(Fallback, AnUnsureLineGivesWayToSurerWords) {
  const std::map<std::string, std::string> script{
      {"ab cd ef", "a c"}, {"ab", "first"}, {"cd", "second"}, {"ef", "third"}};
  for (const bool is_sure : {true, false}) {
    Reading read({}, [&](const std::string& input) { return script.at(input); });
    read.engine->before_pass = [&](auto) {
      read.engine->certainty = is_sure || read.asked.size() > 1 ? 20 : 5;
    };
    EXPECT_EQ(read("ab cd ef"), is_sure ? "a c" : "first second third");
  }
}

}  // namespace
}  // namespace imf
