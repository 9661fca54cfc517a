#include "support/yaml.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

TEST(Yaml, TextThatAReaderWouldRetypeIsQuoted) {
  for (const char* text : {"no", "1.0", "2024-01-01", "0123", "null", "a: b", "y", "", "1e3"}) {
    EXPECT_EQ(emit_yaml(Yaml::text(text)), "\""s + text + "\"\n");
  }
  EXPECT_EQ(emit_yaml(Yaml::text("khm-latn-1.0")), "khm-latn-1.0\n");
}

TEST(Yaml, RewritingKeepsTypesAndDropsAnchors) {
  const Yaml value = parse_yaml("a: &x {n: 1, s: '1'}\nb: {<<: *x, n: no}\n", "f");
  EXPECT_EQ(emit_yaml(value), "a:\n  n: 1\n  s: \"1\"\nb:\n  n: no\n  s: \"1\"\n");
}

TEST(Yaml, EndlessAndAmbiguousDocumentsAreRefused) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_TRUE(refuses([&] { parse_yaml(bomb, "f"); }, "passes the limits"));
  EXPECT_TRUE(refuses([] { parse_yaml("a: &a [*a]", "f"); }, "passes the limits"));
  EXPECT_TRUE(refuses([] { parse_yaml(std::string(100000, '['), "f"); }, "not valid YAML"));
  EXPECT_TRUE(
      refuses([] { parse_yaml("id: a\nid: b", "f"); }, "line 2: the key 'id' appears twice"));
}

}  // namespace
}  // namespace imf
