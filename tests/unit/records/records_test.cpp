#include <array>
#include <bit>
#include <iomanip>
#include <sstream>

#include "base/json.hpp"
#include "helpers.hpp"
#include "properties.hpp"
#include "records/records.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

class Inputs : public InFolder {
 protected:
  /// Each pair as "input>target".
  Texts pairs(const std::string& name, const std::string& bytes, DataFile file = {}) {
    file.paths = {put(name, bytes)};
    Texts rows;
    Records reader(file, Fields(file.input_column, file.target_column, true));
    while (const std::optional<Record> row = reader.next())
      rows.push_back(fmt::format("{}>{}", row->input, fmt::join(row->targets, "/")));
    return rows;
  }

  Texts inputs(const std::string& name, const std::string& bytes, DataFile file = {}) {
    file.paths = {put(name, bytes)};
    Texts rows;
    InputReader reader(file);
    while (const std::optional<Input> row = reader.next()) rows.push_back(row->text);
    return rows;
  }
};

TEST_F(Inputs, EveryFormGivesTheSamePairs) {
  const std::vector<std::pair<std::string, std::string>> forms{
      {"a.jsonl",
       "{\"input\": \"a,b\", \"target\": \"x\"}\n\n{\"SRC\": \"c\", \"Gold\": \"y\", \"n\": "
       "[{}]}"},
      {"a.jsonl", "\xef\xbb\xbf[\"a,b\", \"x\"]\r\n[\"c\", \"y\"]\r\n"},
      {"a.json", "[\n {\n  \"src\": \"a,b\",\n  \"tgt\": \"x\"\n },\n [\"c\",\n \"y\"]\n]\n"},
      {"a.data", R"([["a,b","x"],["c","y"]])"},
      {"a.csv", "input,target\n\"a,b\", x\nc,y\n"},
      {"a.csv", "\"a,b\", x\rc,y"},
      {"a.csv", "My words,,\n,,\nid, Target ,INPUT\n1, x,\"a,b\"\n,,\n2,y,c,\n"},
      {"a.csv", "sep=;\nsrc;tgt\na,b; x\nc;y\n"},
      {"a.csv", "a,b| x\nc|y\n"},
      {"a.tsv", "a,b\t x\n\nc\ty\n"},
      {"a.txt", "My words\n\na,b\t x\nc\ty\n"},
      {"a.tsv", "\xfe\xff\0a\0,\0b\0\t\0 \0x\0\n\0c\0\t\0y"s}};
  for (const auto& [name, bytes] : forms)
    EXPECT_EQ(pairs(name, bytes), (Texts{"a,b>x", "c>y"})) << bytes;
}

TEST_F(Inputs, QuotesFollowEachFormsHabits) {
  EXPECT_EQ(pairs("a.csv", "\"a\r\n\"\"b\"\"\",\"\"\n"), Texts{"a\r\n\"b\">"});
  EXPECT_EQ(pairs("a.tsv", "\"a\tx\nb\" c\ty\n\"c\" d\tz\n"),
            (Texts{"\"a>x", "b\" c>y", "\"c\" d>z"}));
  EXPECT_TRUE(refuses([&] { pairs("a.tsv", "\"a\tx\nb\"\ty\n"); }, "`quotes=false`"));
}

TEST_F(Inputs, ColumnsCanBeNamedOrNumbered) {
  EXPECT_EQ(
      pairs("a.csv", "n,Khmer,Latin\n1,a,x\n", {.input_column = "khmer", .target_column = "LATIN"}),
      Texts{"a>x"});
  EXPECT_EQ(pairs("a.csv", "1,a,x\n", {.input_column = "3", .target_column = "2"}), Texts{"x>a"});
  EXPECT_EQ(inputs("a.jsonl", R"({"Word": "a"})", {.input_column = "word"}), Texts{"a"});
}

TEST_F(Inputs, AColumnsNameIsNeverTakenForAnOption) {
  EXPECT_TRUE(
      refuses([&] { inputs("a.jsonl", "{}", {.input_column = "`id`"}); }, R"('\u0060id\u0060')"));
}

TEST_F(Inputs, InputsAlone) {
  EXPECT_EQ(inputs("a.txt", "a,b\r\n\r\n{\"c\": 1}"), (Texts{"a,b", "", "{\"c\": 1}"}));
  EXPECT_EQ(inputs("a.jsonl", "\"a\"\n{\"text\": \"b\"}\n[\"c\", \"z\"]\n"),
            (Texts{"a", "b", "c"}));
  EXPECT_EQ(inputs("a.json", R"(["a", "b"])"), (Texts{"a", "b"}));
  EXPECT_EQ(inputs("a.csv", "Text\na\ntext\n"), (Texts{"a", "text"}));
  EXPECT_EQ(inputs("a.tsv", "a\tx\ntext\ty\n"), (Texts{"a", "text"}));
}

TEST_F(Inputs, BrokenRowsAreRefusedByLine) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"a.jsonl", "[\"a\", \"x\"]\n\n{\"input\": \"b\"}", "line 3: has no field 'target'"},
      {"a.jsonl", "{\"input\": \"a\", \"target\": null}", "line 1: null is not a string"},
      {"a.jsonl", "{\"input\": \"a\", \"target\": \"x\"\n{\"input\": \"b\"}",
       "line 1: this record never closes"},
      {"a.jsonl", "[\"a\", \"x\"]\nnonsense", "line 2: not valid JSON"},
      {"a.jsonl", "[\"a\", \"x\"]\n\"y\"", "line 2: a pair must be"},
      {"a.json", "[\n[\"a\", \"x\"],\n", "line 2: the array never closes"},
      {"a.csv", "input,target\na,x\nb,\n", "line 3: the target in column 2 is missing"},
      {"a.csv", "a,x\nb\nc,z\n", "line 2: the target in column 2 is missing"},
      {"a.csv", "a\nb,y\nc,z\n", "could be a row or a title"},
      {"a.csv", "input,target\na,b,x\n", "line 2: has 3 cells"},
      {"a.csv", "input,target\n\"a,x\nb,y\n", "line 2: a quote is not closed"},
      {"a.csv", "input,roman\na,x\n", "`target_column`"},
      {"a.csv", "input,target,Target\na,x,y\n", "'target' or 'Target'"},
      {"a.csv", "r1,a,x\nr2,b,y\n", "has 3 columns"},
      {"a.csv", "input,target\ncaf\xe9,x\n", "line 2 is not UTF-8"}};
  for (const auto& [name, bytes, cause] : cases)
    EXPECT_TRUE(refuses([&] { pairs(name, bytes); }, cause)) << bytes;
}

/// A file's bytes, as one of several editors would save this text.
std::string saved(const std::string& text, bool is_table) {
  const std::string line_end = std::array{"\n", "\r\n", "\r"}.at(pick(0, 2));
  std::string ended;
  bool in_cell = false;
  for (const char c : text) {
    in_cell ^= is_table && c == '"';
    ended += c == '\n' && !in_cell ? line_end : std::string(1, c);
  }
  const int form = pick(0, 3);
  if (form < 2) return (form == 0 ? "" : "\xef\xbb\xbf") + ended;
  std::u16string units =
      u"\ufeff" + fs::path(std::u8string(ended.begin(), ended.end())).u16string();
  for (char16_t& unit : units) unit = form == 2 ? unit : std::rotl<std::uint16_t>(unit, 8);
  return std::string(bytes_of(units));
}

struct PairFile {
  std::string name, bytes;
  Texts pairs;
};

PairFile any_pair_file() {
  const auto cell = [](const std::string& text) {
    std::ostringstream out;
    out << std::quoted(text, '"', '"');
    return out.str();
  };
  const Texts pieces{"a", " ", ",", ";", "|", "\"", "\\", "\n", "{", "]", "#", "é", "ភ", "😀"};
  const int form = pick(0, 3);
  const std::string separator = std::array{",", ";", "\t", "|"}.at(pick(0, 3));
  PairFile file{
      .name = std::array{"a.jsonl", "a.json", "a.csv", "a.csv"}.at(form), .bytes = {}, .pairs = {}};
  std::string text = form < 2 ? "" : cell("input") + separator + "target\n";
  Json rows = Json::array();
  for (int count = pick(1, 6); count > 0; --count) {
    const std::string input = text_from(pieces, 0, 4) + "x", target = text_from(pieces, 0, 5);
    file.pairs.push_back(fmt::format("{}>{}", input, target));
    rows.push_back({{"input", input}, {"target", target}});
    if (form == 0) text += rows.back().dump(-1, ' ', pick(0, 1) == 0) + "\n";
    if (form >= 2) text += fmt::format("{}{}{}\n", cell(input), separator, cell(target));
  }
  file.bytes = saved(form == 1 ? rows.dump(pick(-1, 2)) : text, form >= 2);
  return file;
}

TEST_F(Inputs, AnyPairsComeBackFromAnyFormAsAnyEditorSavesIt) {
  EXPECT_TRUE(holds([&] {
    const PairFile file = any_pair_file();
    RC_ASSERT(pairs(file.name, file.bytes) == file.pairs);
  }));
}

TEST_F(Inputs, DamagedFilesGiveTextOrAreRefusedByName) {
  EXPECT_TRUE(holds([&] {
    const PairFile file = any_pair_file();
    try {
      for (const std::string& pair : pairs(file.name, damaged(file.bytes)))
        RC_ASSERT(is_utf8(pair));
    } catch (const InputError& error) {
      RC_ASSERT(error.file() == (folder_ / file.name).string());
    }
  }));
}

TEST_F(Inputs, EachFileNeedsAPath) {
  EXPECT_THROW(InputReader(DataFile{}), UsageError);
  EXPECT_THROW(InputReader({.paths = {put("a.txt", "a"), ""}}), UsageError);
}

}  // namespace
}  // namespace imf
