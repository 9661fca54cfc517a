#include "helpers.hpp"
#include "imf/inputs.hpp"

namespace imf {
namespace {

class Sheets : public InFolder {
 protected:
  /// The file with this answer in each row.
  std::string answered(const std::string& name, const std::string& bytes, const std::string& answer,
                       DataFile file = {}, const std::string& column = "new") {
    file.paths = {put(name, bytes)};
    InputReader reader(file, {.append_column = column});
    std::string out;
    while (reader.next()) out += reader.with_answer(answer);
    return out + reader.rest();
  }
};

TEST_F(Sheets, AFormulaStaysText) {
  for (const std::string answer : {"=1+1", "+1", "-A1", "-a()", "@x", " =A1", "＝A1"})
    EXPECT_EQ(answered("a.csv", "input\na", answer), "input,new\na,'" + answer);
  EXPECT_EQ(answered("a.csv", "input\na", "-ing"), "input,new\na,-ing");
  EXPECT_EQ(answered("a.csv", "input\na", "\t=1"), "input,new\na,\"'\t=1\"");
  EXPECT_EQ(answered("a.csv", "input\na", "x;=1"), "input,new\na,\"x;=1\"");
  EXPECT_EQ(answered("a.csv", "input\na", "a=b", {}, "=c"), "input,'=c\na,a=b");
  EXPECT_EQ(answered("a.jsonl", "[\"a\",1]", "=1"), "[\"a\",1,\"=1\"]");
}

TEST_F(Sheets, AnAnswerCannotBreakItsRow) {
  EXPECT_EQ(answered("a.csv", "input|n\na|1", "x|y"), "input|n|new\na|1|\"x|y\"");
  EXPECT_EQ(answered("a.csv", "input\na", "\"x\"\ny"), "input,new\na,\"\"\"x\"\"\ny\"");
  EXPECT_EQ(answered("a.tsv", "input\na", "x, \"y\""), "input\tnew\na\tx, \"y\"");
  EXPECT_EQ(answered("a.tsv", "input\na", "x\t\n", {.quotes = false}), "input\tnew\na\tx\\t\\n");
  EXPECT_TRUE(refuses([&] { answered("a.csv", "input\na", "x,y", {.quotes = false}); }, "line 2"));
  EXPECT_EQ(answered("a.jsonl", "[\"a\",1]", "\"\n"), R"(["a",1,"\"\n"])");
}

TEST_F(Sheets, AnAnswerThatTheEncodingLacksIsNeverChanged) {
  EXPECT_TRUE(refuses([&] { answered("a.csv", "input\n\xe4", "aʒ", {.encoding = "cp1251"}); },
                      "line 2: the answer holds 'ʒ', which cp1251 lacks"));
  EXPECT_EQ(answered("a.jsonl", "[\"\xe4\",1]", "ʒ", {.encoding = "cp1251"}),
            "[\"\xe4\",1,\"\\u0292\"]");
}

// The sanitizers see it if a reader that failed to open touches what it has freed.
TEST_F(Sheets, AFileThatIsRefusedAtOnceIsLetGo) {
  EXPECT_TRUE(refuses([&] { answered("a.csv", "input,new\na,b", "x"); }, "already"));
}

TEST_F(Sheets, AnswersMustMatchTheInputs) {
  InputReader reader({.paths = {put("a.csv", "input\na\n")}}, {.append_column = "new"});
  reader.next();
  EXPECT_THROW(reader.rest(), UsageError);
  InputReader plain({.paths = {put("b.csv", "input\na\n")}});
  EXPECT_THROW(plain.with_answer("x"), UsageError);
}

}  // namespace
}  // namespace imf
