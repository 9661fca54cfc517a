#include "t5/tokens.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

TEST(Tokens, BytesAreShiftedByThreeAndEndWithOne) {
  EXPECT_EQ(tokenize("é"), (Tokens{198, 172, 1}));
  EXPECT_EQ(tokenize(""), Tokens{1});
}

TEST(Tokens, DecodingSkipsSpecialsWrapsExtraIdsAndStops) {
  EXPECT_EQ(detokenize(Tokens{0, 198, 2, 172, 356, 1, 100}), "éa");
}

}  // namespace
}  // namespace imf
