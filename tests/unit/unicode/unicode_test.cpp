// ICU is the oracle here, and the room under test does not use it.
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "helpers.hpp"
#include "properties.hpp"
#include "unicode/characters.hpp"
#include "unicode/normal_forms.hpp"

namespace imf {
namespace {

TEST(Unicode, InvalidBytesAreReplacedAsPythonDoes) {
  EXPECT_EQ(repair_utf8("a\xe1\x9e"), "a\ufffd");
  EXPECT_EQ(repair_utf8("\xf0\x9f\x98z"), "\ufffdz");
  EXPECT_EQ(repair_utf8("\xed\xa0\x80"), "\ufffd\ufffd\ufffd");
  EXPECT_EQ(repair_utf8("\xc0\xaf"), "\ufffd\ufffd");
  EXPECT_TRUE(holds([] {
    const std::string bytes = text_from(
        {"a", "\x80", "\x90", "\xa0", "\xbf", "\xc2", "\xe0", "\xed", "\xf0", "\xf4", "\xf5"}, 0,
        8);
    std::string expected;
    icu::UnicodeString::fromUTF8(bytes).toUTF8String(expected);
    RC_ASSERT(repair_utf8(bytes) == expected);
    RC_ASSERT(is_utf8(bytes) == (bytes == expected));
  }));
}

TEST(Unicode, NormalFormsAreThoseOfIcu) {
  EXPECT_TRUE(holds([] {
    const std::string text = text_from(
        {"a", "e", "ế", "\u0301", "\u0302", "\u0323", "ا", "\u0654", "\u064e", "\u0651", "\u1100",
         "\u1161", "\u11a8", "한", "\ufb2a", "\ufefb", "\ufdfa", "\u09c7", "\u09be"},
        0, 10);
    for (const auto& [ours, theirs] : {std::pair{&to_nfc, &icu::Normalizer2::getNFCInstance},
                                       {&to_nfd, &icu::Normalizer2::getNFDInstance},
                                       {&to_nfkc, &icu::Normalizer2::getNFKCInstance}}) {
      UErrorCode status = U_ZERO_ERROR;
      std::string expected;
      theirs(status)->normalize(icu::UnicodeString::fromUTF8(text), status).toUTF8String(expected);
      RC_ASSERT(ours(text) == expected);
    }
  }));
}

TEST(Unicode, TheTablesAgreeWithIcu) {
  std::size_t letters = 0, wrong = 0;
  for (char32_t point = 0; point < 0x21000; ++point) {
    UVersionInfo age{};
    u_charAge(point, age);
    if (age[0] == 0 || age[0] > 15) continue;
    wrong += is_leading_vowel(point) != u_hasBinaryProperty(point, UCHAR_LOGICAL_ORDER_EXCEPTION);
    wrong += is_white_space(point) != (u_isUWhiteSpace(point) || point == 0x200b);
    if (!is_letter(point) && !is_combining_mark(point)) continue;
    UErrorCode status = U_ZERO_ERROR;
    const UScriptCode script = uscript_getScript(point, &status);
    wrong += script_of(point) != (script <= USCRIPT_INHERITED ? "" : uscript_getShortName(script));
    ++letters;
  }
  EXPECT_GT(letters, 70'000);
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace imf
