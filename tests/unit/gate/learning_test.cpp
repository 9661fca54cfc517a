#include "gate/learning.hpp"

#include "helpers.hpp"

namespace imf {
namespace {

LearnedText learned_from(const std::vector<TextPair>& common,
                         const std::vector<TextPair>& rare = {}) {
  std::vector<TextPair> pairs = rare;
  for (std::size_t i = 0; pairs.size() < 500; ++i) pairs.push_back(common[i % common.size()]);
  return learn_text(pairs);
}

TEST(Learning, WordsAndTheirScripts) {
  const LearnedText learned =
      learned_from({{"мир", "mir"}, {"θάλασσα", "thalassa"}}, {{"а b", "a b"}});
  EXPECT_EQ(describe(learned.profiles[0]), "by words, 16 bytes at most, in Cyrl+Grek, as nfc");
  EXPECT_EQ(learned.task + "; " + learned.source_script + "; " + learned.target,
            "translit; Cyrl, Grek; Latn");
}

TEST(Learning, NamesWithSpacesAreLines) {
  EXPECT_EQ(learned_from({{"Анна", "Anna"}, {"Иван Ли", "Ivan Li"}}).profiles[0].unit, Unit::line);
}

TEST(Learning, WhatElseWordsHold) {
  const LearnedText learned =
      learned_from({{"<eng-us>: don't", "doʊnt"}, {"<eng-us>: 7ob", "ħob"}, {"<eng-us>: a", "ə"}},
                   {{"a.", "eɪ"}});
  EXPECT_EQ(learned.task + " " + learned.target, "g2p IPA");
  EXPECT_TRUE(learned.profiles[0].in_words == U"'" && learned.profiles[0].at_word_ends == U"7");
  EXPECT_TRUE(learned.profiles[1].at_word_ends == U".7");
  EXPECT_EQ(learned_from({{"cat", "K AE1 T"}}).task, "g2p");
}

TEST(Learning, AddingMarksIsLessThanRestoringLetters) {
  const LearnedText arabic = learned_from({{"كتب GPS", "كَتَبَ GPS"}});
  EXPECT_EQ(describe(arabic.profiles[0]),
            "by lines, 64 bytes at most, in Arab, as nfc, adding only marks");
  const LearnedText vietnamese =
      learned_from({{"di den", "đi đến"}, {"ve que", "về quê"}, {"o Hue", "ở Huế"}});
  EXPECT_FALSE(vietnamese.profiles[0].adds_marks);
  EXPECT_EQ(arabic.task + " " + vietnamese.task, "diacritization diacritization");
}

TEST(Learning, TheNormalForm) {
  EXPECT_EQ(learned_from({{"e\u0301", "e"}}).profiles[0].normal_form, Normalization::nfd);
  EXPECT_EQ(learned_from({{"e\u0301", "e"}, {"é", "e"}}).profiles[0].normal_form,
            Normalization::none);
}

}  // namespace
}  // namespace imf
