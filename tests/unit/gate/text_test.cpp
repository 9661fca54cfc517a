// The reports' marks.
#include "helpers.hpp"
#include "report/html.hpp"

namespace imf {
namespace {

TEST(Html, TextStaysText) {
  EXPECT_EQ(escape_html("<a href=\"x\">&\x01"),
            "&#60;a href=&#34;x&#34;&#62;&#38;<code>U+0001</code>");
}

TEST(Html, MarksKeepLettersWithTheirAccents) {
  const auto [left, right] = mark_differences("cafe\u0301<", "cafe<s");
  EXPECT_EQ(left, "caf<mark>e\u0301</mark>&#60;");
  EXPECT_EQ(right, "caf<mark>e</mark>&#60;<mark>s</mark>");
}

TEST(Html, ADifferenceThatCannotBeSeenIsShownByItsCodePoint) {
  using Texts = std::pair<std::string, std::string>;
  EXPECT_EQ(mark_differences("ab", "a\u200bb"), Texts("ab", "a<mark><code>U+200B</code></mark>b"));
  EXPECT_EQ(mark_differences("a\u200cb", "ab"),
            Texts("<mark>a<code>U+200C</code></mark>b", "<mark>a</mark>b"));
  EXPECT_EQ(mark_differences("a b", "a\u00a0b").second, "a<mark><code>U+00A0</code></mark>b");
  EXPECT_EQ(mark_differences("a", "a\ufe0f").second, "<mark>a<code>U+FE0F</code></mark>");
  EXPECT_EQ(mark_differences("\u00e9", "e\u0301"),
            Texts("<mark>\u00e9 <code>U+00E9</code></mark>",
                  "<mark>e\u0301 <code>U+0065 U+0301</code></mark>"));
  // What both have stays as it is, since Persian and emoji need their joiners.
  EXPECT_EQ(mark_differences("a\u200cb", "a\u200cb").first, "a\u200cb");
}

}  // namespace
}  // namespace imf
