#include "score/error_rates.hpp"

#include "helpers.hpp"
#include "score/bootstrap.hpp"
#include "score/sadeed.hpp"

namespace imf {
namespace {

TEST(Cer, CountsCodePointsOverTheGoldLength) {
  EXPECT_EQ(character_errors(U"kitten", U"sitting").errors, 3);
  EXPECT_EQ(character_errors(U"ភាសា", U"ភាសី").rate(), 0.25);
  EXPECT_EQ(character_errors(U"abc", U"x").rate(), 3);
  EXPECT_EQ(character_errors(U"", U"").rate(), 0);
  EXPECT_EQ(character_errors(U"abc", U"").rate(), 1);
}

TEST(Wer, SplitsAtAnyWhiteSpaceButNotAtOneOfNoWidth) {
  EXPECT_EQ(word_errors(U" a\u00a0b\t\tc", U"a b d e").rate(), 0.5);
  EXPECT_EQ(word_errors(U"a\u200bb", U"a b").errors, 2);
}

TEST(Der, GoesByPositionAndIgnoresWhatIsExtra) {
  EXPECT_EQ(diacritic_errors(U"a\u0301b c and more", U"a\u0301b\u0301 c").rate(), 0.25);
  EXPECT_EQ(diacritic_errors(U"bc", U"abc").rate(), 1);
  EXPECT_EQ(diacritic_errors(U"", U"\u0301\u0302a").length, 2);
}

TEST(Sadeed, PassesOverARowWithOtherLetters) {
  const SadeedErrors count = sadeed_errors(U"كَتَبُ x", U"كَتَبَ y").value_or(SadeedErrors());
  EXPECT_EQ(count.all.rate(), 1.0 / 3);
  EXPECT_EQ(count.without_endings.errors, 0);
  EXPECT_FALSE(sadeed_errors(U"كَتَمَ", U"كَتَبَ"));
}

TEST(Bootstrap, DifferencesThatCancelCountAsZero) {
  Meter meter;
  const Comparison by = bootstrap_mean(std::array{0.1, -0.1}, meter);
  EXPECT_EQ(std::tuple(by.delta, by.ci95_low, by.ci95_high), std::tuple(0, -0.1, 0.1));
  EXPECT_NEAR(by.p_leq0, 0.75, 0.05);
}

}  // namespace
}  // namespace imf
