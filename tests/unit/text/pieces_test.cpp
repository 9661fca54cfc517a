#include <ranges>
#include <regex>

#include "helpers.hpp"
#include "properties.hpp"
#include "text/reading.hpp"

namespace imf {
namespace {

Profile cyrillic_words() { return {.unit = Unit::word, .scripts = {"Cyrl"}}; }
Profile latin_words() { return {.unit = Unit::word, .scripts = {"Latn"}}; }
Profile latin_lines() { return {.unit = Unit::line, .scripts = {"Latn"}}; }

TEST(Pieces, AWordModelSeesEachRunOfItsLetters) {
  Reading read(cyrillic_words(), in_angles);
  EXPECT_EQ(read("В 1961 году, Нью-Йорк: Python 😀да\r\n"),
            "⟨В⟩ 1961 ⟨году⟩, ⟨Нью⟩-⟨Йорк⟩: Python 😀⟨да⟩\r\n");
  EXPECT_EQ(read("чаи\u0306 да\u0301"), "⟨чай⟩ ⟨да\u0301⟩");
  EXPECT_EQ(Reading({.unit = Unit::word, .scripts = *scripts_named("Jpan")},
                    in_angles)("ラーメン、食べる ー"),
            "⟨ラーメン⟩、⟨食べる⟩ ー");
}

TEST(Pieces, AWordHoldsWhatItsDataHad) {
  Profile arabizi = latin_words();
  arabizi.in_words = U"'";
  arabizi.at_word_ends = U"37";
  EXPECT_EQ(Reading(arabizi, in_angles)("'7abibi' ba3d 37 don’t a-b"),
            "'⟨7abibi⟩' ⟨ba3d⟩ 37 ⟨don't⟩ ⟨a⟩-⟨b⟩");
  EXPECT_EQ(Reading(latin_words(), in_angles)("don't 'a'"), "⟨don't⟩ '⟨a⟩'");
}

TEST(Pieces, TheModelReadsPlainLetters) {
  EXPECT_EQ(Reading({.unit = Unit::word, .scripts = {"Arab", "Latn"}}, in_angles)("ﻗﺎﻝ كـــتب ﬁn"),
            "⟨قال⟩ ⟨كتب⟩ ⟨fin⟩");
  // With no profile, marks keep the order in which they were typed.
  EXPECT_EQ(Reading({}, in_angles)("م\u0651\u064e"), "⟨م\u0651\u064e⟩");
  EXPECT_EQ(Reading({.normal_form = Normalization::nfd}, in_angles)("é"), "⟨e\u0301⟩");
}

TEST(Pieces, ALineModelSeesLinesWithTheirDigitsAndPunctuation) {
  Reading read(latin_lines(), in_angles);
  EXPECT_EQ(read(" It is 5, no? \r\n\n12:30\nA мир b"), " ⟨It is 5, no?⟩ \r\n\n12:30\n⟨A⟩ мир ⟨b⟩");
  EXPECT_EQ(read("One two. Three four five", {.window = 16}), "⟨One two.⟩ ⟨Three four five⟩");
  EXPECT_EQ(read("## A **b c**\n> - d [e](f.md)\n1. g | h"),
            "## ⟨A⟩ **⟨b c⟩**\n> - ⟨d⟩ [⟨e⟩](f.md)\n1. ⟨g⟩ | ⟨h⟩");
}

TEST(Pieces, AddressesMarkupAndCodeAreCopied) {
  Reading read(latin_words(), in_angles);
  for (const std::string span :
       {"https://a.example/b_(c)?d=e#f", "www.a.example/b", "example.com", "b.c+d@e.example",
        "<a href=\"b>c\" title='d'>", "</p>", "<!-- b > c -->", "&amp;", "&#x41;", "`b c`",
        "``b ` c``", "{\\an8}", "<style>b {}</STYLE>", "<img\n alt=\"b\">", "1\ufe0f\u20e3"}) {
    EXPECT_EQ(read("x (" + span + ") y"), "⟨x⟩ (" + span + ") ⟨y⟩");
  }
  EXPECT_EQ(read("a <b and c & d `e f.g"), "⟨a⟩ <⟨b⟩ ⟨and⟩ ⟨c⟩ & ⟨d⟩ `⟨e⟩ ⟨f⟩.⟨g⟩");
  EXPECT_EQ(read("WEBVTT\n\n00:01.000 --> 00:02.000 align:start\nHi"),
            "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n⟨Hi⟩");
}

TEST(Pieces, ASpanMayGoOnOverTheLinesOfADocumentAlone) {
  const std::vector<std::string> lines{"```sh",    "ls",       "```", "a <img alt=\"b\"",
                                       "src=c> d", "<script>", "e",   "</script>f"};
  Reading read(latin_words(), in_angles);
  std::string document;
  for (const Translation& line : read.all(lines, {}, true)) document += line.output + "\n";
  EXPECT_EQ(document,
            "```sh\nls\n```\n⟨a⟩ <img alt=\"b\"\nsrc=c> ⟨d⟩\n<script>\ne\n</script>⟨f⟩\n");
  EXPECT_EQ(read.all({"a <b", "c"}, {}, true)[1].output, "⟨c⟩");
  EXPECT_EQ(read.all(lines)[1].output, "⟨ls⟩");
}

TEST(Pieces, MarkupHidesNoProseInOneTextOrInLines) {
  Reading read(cyrillic_words(), in_angles);
  for (std::string wanted :
       {"```py\nf(\"```\")\nкод\n```\n⟨да⟩", "- ```py\n  код\n  ```\n⟨да⟩", "~~~sh\nкод\n~~~\n⟨да⟩",
        "⟨да⟩\n~~~~~~\n⟨да⟩", "⟨тег⟩ <script> ⟨и⟩ <style>.\n⟨да⟩", "<script>код</script >\n⟨да⟩",
        "⟨да⟩ <code>код</code> ⟨да⟩", "x<y, ⟨то⟩ y=2\n  ⟨да⟩", "x<y ⟨то⟩ y=2\n  ⟨да⟩",
        "a<b\n  ⟨да⟩", "<a title = \"а > б\">⟨да⟩", "⟨об⟩`⟨ект⟩ ⟨и⟩ ⟨п⟩`⟨еса⟩ `код`",
        "![⟨да⟩](<мои фото/а.png>)",
        "[⟨река⟩]: док/река.md\n[⟨Иван⟩]: ⟨да⟩.\n[⟨Иван⟩]: ⟨да⟩/⟨нет⟩ ⟨же⟩"}) {
    const std::string text = std::regex_replace(wanted, std::regex("⟨|⟩"), "");
    EXPECT_EQ(read(text), wanted);
    std::vector<std::string> lines;
    for (const auto line : std::views::split(text, '\n'))
      lines.emplace_back(line.begin(), line.end());
    std::string document;
    for (const Translation& line : read.all(lines, {}, true)) document += line.output + "\n";
    EXPECT_EQ(document, wanted += "\n");
  }
}

TEST(Pieces, AWordsAnswerHasNoSpaceAroundIt) {
  EXPECT_EQ(Reading(cyrillic_words(), [](const auto&) { return " a\nb "; })("**да**"), "**a b**");
}

TEST(Pieces, ARunWithoutSpacesIsCutAtTheLexiconsWordsAndThenBetweenSyllables) {
  Reading read({.unit = Unit::word, .scripts = {"Khmr"}, .longest = 15}, in_angles);
  EXPECT_EQ(read("ភាសា\u200bខ្មែរ"), "⟨ភាសា⟩\u200b⟨ខ្មែរ⟩");
  EXPECT_EQ(read("ភាសាខ្មែរ"), "⟨ភាសា⟩⟨ខ្មែរ⟩");
  EXPECT_EQ(read("កភាសាក", {.lexicon = Lexicon({{"ភាសា", "pheasa"}, {"ស", "no"}})}),
            "⟨ក⟩pheasa⟨ក⟩");
}

TEST(Pieces, TheLexiconAnswersWholeWordsAndTheLongestEntryWins) {
  const Lexicon lexicon(
      {{"Нью", "New"}, {"Нью-Йорк", "New York"}, {"Нью", "Nyu"}, {" чай ", "tea"}});
  Reading read(cyrillic_words(), in_angles);
  const Translation answer =
      read.all({"Нью-Йорк, Нью, Ньютон, чаи\u0306"}, {.lexicon = lexicon})[0];
  EXPECT_EQ(answer.output, "New York, New, ⟨Ньютон⟩, tea");
  EXPECT_EQ(answer.lexicon_words, 3);
  EXPECT_EQ(read("Сан\u00a0Хосе", {.lexicon = Lexicon({{"Сан Хосе", "San José"}})}), "San José");
  EXPECT_EQ(answer.spans[0].source, SpanSource::lexicon);
  EXPECT_TRUE(refuses([] { return Lexicon({{"a", "b", 1}, {"c", " ", 7}}, "f"); }, "f: line 7: "));
}

TEST(Pieces, EachLinesTagGoesBeforeEachOfItsPieces) {
  Profile tagged = latin_words();
  tagged.added_tokens = {"[up]"};
  Reading read(tagged, in_angles);
  EXPECT_EQ(read("<eng-us>: a b\nc\n[up]d e\n[1] f\n<div>: g"),
            "⟨<eng-us>: a⟩ ⟨<eng-us>: b⟩\n⟨c⟩\n⟨[up]d⟩ ⟨[up]e⟩\n[1] ⟨f⟩\n<div>: ⟨g⟩");
  EXPECT_EQ(read("<fra>: a\nb", {.prefix = "<ger>: "}), "⟨<fra>: a⟩\n⟨<ger>: b⟩");
}

TEST(Pieces, AWordModelsAnswerIsItsWordsAnswersWithTheRestUnchanged) {
  const std::vector<std::string> words{"мир", "дом", "Я", "чай"};
  const std::vector<std::string> rest{" ",
                                      ", ",
                                      "\r\n",
                                      "-",
                                      " 5 ",
                                      "😀",
                                      " Hi ",
                                      "海",
                                      "\t",
                                      "<a b=\"да\">",
                                      " http://да.рф/да ",
                                      " `да` ",
                                      "&amp;",
                                      "«"};
  for (const Unit unit : {Unit::word, Unit::automatic}) {
    EXPECT_TRUE(holds(
        [&] {
          std::string text = text_from(rest, 0, 2), expected = text;
          for (int count = pick(0, 8); count > 0; --count) {
            const std::string word = text_from(words, 1, 2), between = text_from(rest, 1, 3);
            text += word + between;
            expected += first_word_twice(word) + between;
          }
          RC_ASSERT(Reading({.unit = unit, .scripts = {"Cyrl"}}, first_word_twice)(text) ==
                    expected);
        },
        150));
  }
}

TEST(Pieces, AModelThatCopiesGivesAnyTextBack) {
  EXPECT_TRUE(holds(
      [] {
        const std::string text = text_from(mixed_text(), 0, 25);
        RC_PRE(text.find("ـ") == text.npos && text.find('\xef') == text.npos);
        const Profile profile{.unit = static_cast<Unit>(pick(0, 3)),
                              .scripts = pick(0, 1) == 0 ? Scripts() : Scripts{"Cyrl", "Arab"},
                              .normal_form = Normalization::none,
                              .longest = static_cast<std::size_t>(pick(4, 40))};
        const Translation answer = Reading(profile, std::identity()).all({text})[0];
        RC_ASSERT(answer.output == text);
        std::size_t covered = 0;
        for (const TextSpan& span : answer.spans)
          RC_ASSERT(span.start == std::exchange(covered, span.end));
        RC_ASSERT(covered == text.size());
      },
      200));
}

TEST(Cache, EachDistinctPieceIsDecodedOnce) {
  Reading read(cyrillic_words(), in_angles);
  read.all(std::vector<std::string>(3000, "мир, дом и мир"));
  EXPECT_EQ(read.asked, (std::vector<std::string>{"мир", "дом", "и"}));
}

TEST(Cache, IsBoundedAndChangesNoAnswer) {
  std::size_t with = 0, without = 0;
  EXPECT_TRUE(holds(
      [&] {
        std::vector<std::string> texts(pick(1, 8));
        for (std::string& text : texts)
          text = text_from({"мир ", "дом, ", "да\n", "<fra>: ", "чай"}, 0, 6);
        const Profile profile{.unit = static_cast<Unit>(pick(0, 2)), .adds_marks = pick(0, 3) == 0};
        Reading cached(profile, first_word_twice), forgetful(profile, first_word_twice);
        forgetful.cache_bytes = 0;
        const std::vector<Translation> answers = cached.all(texts), again = forgetful.all(texts);
        for (std::size_t i = 0; i < texts.size(); ++i) {
          const Translation alone = Reading(profile, first_word_twice).all({texts[i]})[0];
          for (const Translation& other : {answers[i], again[i]}) {
            RC_ASSERT(other.output == alone.output);
            RC_ASSERT(other.log_prob == alone.log_prob && other.confidence == alone.confidence);
          }
        }
        with += cached.asked.size();
        without += forgetful.asked.size();
      },
      60));
  EXPECT_LT(with, without);
}

}  // namespace
}  // namespace imf
