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

}  // namespace
}  // namespace imf
