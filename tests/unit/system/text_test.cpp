#include "helpers.hpp"
#include "net/http.hpp"
#include "system/digest.hpp"
#include "system/pattern.hpp"
#include "system/transcoder.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

TEST(Text, AStreamDecodesTheSameByteByByte) {
  for (const std::string& bytes :
       {"\xff\xfez\0\r\0\n\0\x3d\xd8\x00\xde"s, "\xef\xbb\xbfz\r\n😀"s}) {
    Converter converter(encoding_of(bytes, "", "file"), "UTF-8");
    std::string unread, text;
    for (const char byte : bytes) text += converter.decode(unread += byte, false);
    EXPECT_EQ(text + converter.decode(unread, true), "\ufeffz\r\n😀");
  }
  EXPECT_TRUE(refuses([] { text_of_file("ok\ncaf\xe9\n", "f"); }, "f: line 2 is not UTF-8"));
}

TEST(Digest, MatchesThePublishedVector) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Text, ALoneSurrogateOrHalfAUnitIsNotText) {
  for (const std::string& end : {"\x3d\xd8z\0"s, "\x00\xde"s, "\x3d\xd8"s, "z"s})
    EXPECT_TRUE(refuses([&] { text_of_file("\xff\xfez\0\n\0"s + end, "f"); }, "f: line 2 is not"));
}

TEST(Text, UrlsKeepOnlyUnreservedCharacters) {
  EXPECT_EQ(url_escape("a b/é%2F~_.-\0"s, true), "a%20b/%C3%A9%252F~_.-%00");
  EXPECT_EQ(url_escape("refs/pr/1", false), "refs%2Fpr%2F1");
  EXPECT_EQ(url_escape("", true), "");
}

TEST(Patterns, TheyLookAheadAndNeverBacktrack) {
  EXPECT_TRUE(Pattern(R"((?!decoder).*\.q)").matches("encoder.q"));
  EXPECT_FALSE(Pattern(R"((?!decoder).*\.q)").matches("decoder.q"));
  EXPECT_TRUE(Pattern("a|ab").matches("ab"));
  EXPECT_FALSE(Pattern("a").matches("a\n"));
  EXPECT_FALSE(Pattern("(a*)*[bc]").matches(std::string(100, 'a')));
  EXPECT_THROW(Pattern("("), InputError);
  EXPECT_THROW(std::ignore = Pattern(R"((a)\1)").matches("aa"), InputError);
  EXPECT_EQ(Pattern("(x)|(b+)").search("abbc"), (std::vector<std::string_view>{"bb", "", "bb"}));
}

}  // namespace
}  // namespace imf
