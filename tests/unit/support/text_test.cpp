#include "support/text.hpp"
#include "helpers.hpp"
#include "support/digest.hpp"
#include "support/transcoder.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

TEST(Text, InvalidBytesAreReplacedAsPythonDoes) {
  EXPECT_EQ(repair_utf8("a\xe1\x9e"), "a\ufffd");
  EXPECT_EQ(repair_utf8("\xf0\x9f\x98z"), "\ufffdz");
  EXPECT_EQ(repair_utf8("\xed\xa0\x80"), "\ufffd\ufffd\ufffd");
  EXPECT_EQ(repair_utf8("\xc0\xaf"), "\ufffd\ufffd");
}

TEST(Text, AStreamDecodesTheSameByteByByte) {
  for (const std::string& bytes :
       {"\xff\xfez\0\r\0\n\0\x3d\xd8\x00\xde"s, "\xef\xbb\xbfz\r\n😀"s}) {
    Transcoder transcoder;
    std::string text;
    for (const char byte : bytes) text += transcoder.feed({&byte, 1});
    EXPECT_EQ(text + transcoder.feed({}), "z\n😀");
  }
  EXPECT_TRUE(refuses([] { text_of_file("ok\ncaf\xe9\n", "f"); }, "f: line 2 is not UTF-8"));
}

TEST(Digest, MatchesThePublishedVector) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace imf
