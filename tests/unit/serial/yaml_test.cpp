#include "archive/yaml.hpp"
#include "helpers.hpp"
#include "properties.hpp"
#include "serial/yaml_io.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

TEST(Yaml, TextThatAReaderWouldRetypeIsQuoted) {
  for (const char* text : {"no", "1.0", "2024-01-01", "0123", "null", "a: b", "y", "", "1e3"}) {
    EXPECT_EQ(emit_yaml(Yaml::text(text)), "\""s + text + "\"\n");
  }
  EXPECT_EQ(emit_yaml(Yaml::text("khm-latn-1.0")), "khm-latn-1.0\n");
}

constexpr std::array kYamlParsers{parse_yaml, parse_yaml_file};

TEST(Yaml, RewritingKeepsTypesAndDropsAnchors) {
  for (const auto parse : kYamlParsers) {
    const Yaml value = parse("a: &x {n: 1, s: '1'}\nb: {<<: *x, n: no}\nc: |\n  d\n  \t\n", "f");
    EXPECT_EQ(emit_yaml(value),
              "a:\n  n: 1\n  s: \"1\"\nb:\n  n: no\n  s: \"1\"\nc: \"d\\n\\t\\n\"\n");
  }
}

TEST(Yaml, EndlessAndAmbiguousDocumentsAreRefused) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  for (const auto parse : kYamlParsers) {
    EXPECT_TRUE(refuses([&] { parse(bomb, "f"); }, "passes the limits"));
    EXPECT_TRUE(refuses([&] { parse("a: &a [*a]", "f"); }, "not valid YAML"));
    EXPECT_TRUE(refuses([&] { parse(",", "f"); }, "not valid YAML"));
    EXPECT_TRUE(refuses([&] { parse(std::string(100000, '['), "f"); }, "passes the limits"));
    EXPECT_TRUE(refuses([&] { parse("id: a\nid: b", "f"); }, "line 2: the key 'id' appears twice"));
    EXPECT_TRUE(refuses([&] { parse("a\n---\nb", "f"); }, "line 3: a second YAML document"));
  }
}

TEST(Yaml, AFileMayHoldWhatOnlyYamlCppTakes) {
  EXPECT_EQ(emit_yaml(parse_yaml_file("a: &v1.0 {b:, c: d}\n\t\ne:\n-\t*v1.0\n", "f")["e"].items.at(
                0)["c"]),
            "d\n");
}

Yaml any_yaml(int depth) {
  const std::vector<std::string> pieces{"a", "no", "1", ".",  "0x",     "-",      " ",    ":",
                                        "#", "\"", "'", "\\", "\n",     "\t",     "~",    "*",
                                        "&", "<<", "[", "é",  "\u2028", "\u0085", "\x7f", "😀"};
  const int kind = pick(0, depth < 3 ? 4 : 2);
  if (kind == 0) return Yaml::integer(pick(0, 999));
  if (kind < 3) return Yaml::text(text_from(pieces, 0, 4));
  Yaml parent = kind == 3 ? Yaml::list() : Yaml::map();
  for (int count = pick(0, 4); count > 0; --count) {
    parent.is_list() ? parent.items.push_back(any_yaml(depth + 1))
                     : parent.set(text_from(pieces, 0, 3), any_yaml(depth + 1));
  }
  return parent;
}

Yaml without_lines(Yaml value) {
  value.line = 0;
  for (Yaml& key : value.keys) key = without_lines(key);
  for (Yaml& item : value.items) item = without_lines(item);
  return value;
}

TEST(Yaml, AnyTreeComesBackWithItsTypes) {
  EXPECT_TRUE(holds([] {
    const Yaml tree = any_yaml(0);
    for (const auto parse : kYamlParsers)
      RC_ASSERT(without_lines(parse(emit_yaml(tree), "f")) == tree);
  }));
}

TEST(Yaml, ADamagedDocumentIsRefusedByNameOrKeepsItsMeaningWhenRewritten) {
  EXPECT_TRUE(holds([] {
    const std::string text = damaged(
        "id: &a m-1.0\nmetrics:\n- {name: \"c\\u00e9r\", value: 1.50}\nnote: |\n  two\n  "
        "lines\nsame: *a\nb: {<<: {x: no}}\n");
    Yaml tree;
    try {
      tree = kYamlParsers.at(pick(0, 1))(text, "f");
    } catch (const InputError& error) {
      RC_ASSERT(error.file() == "f");
    }
    RC_ASSERT(yaml_to_json(parse_yaml(emit_yaml(tree), "f")) == yaml_to_json(tree));
  }));
}

}  // namespace
}  // namespace imf
