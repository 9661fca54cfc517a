#include <thread>

#include "format/tokens.hpp"
#include "os/atomic_file.hpp"
#include "support.hpp"
#include "support/digest.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"
#include "support/transcoder.hpp"
#include "support/yaml.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

TEST(Tokens, BytesAreShiftedByThreeAndEndWithOne) {
  EXPECT_EQ(tokenize("é"), (Tokens{198, 172, 1}));
  EXPECT_EQ(tokenize(""), Tokens{1});
}

TEST(Tokens, DecodingSkipsSpecialsWrapsExtraIdsAndStops) {
  EXPECT_EQ(detokenize(Tokens{0, 198, 2, 172, 356, 1, 100}), "éa");
}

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

using AtomicFiles = InFolder;

TEST_F(AtomicFiles, TheNameKeepsItsOldBytesUntilTheCommit) {
  const fs::path path = put("file", "old");
  AtomicFile(path).write("abandoned");
  AtomicFile file(path);
  file.write("new");
  file.sync();
  EXPECT_EQ(read_file(path, 100), "old");
  file.commit();
  EXPECT_EQ(read_file(path, 100), "new");
  EXPECT_EQ(names_in(folder_), std::set{"file"s});
}

TEST_F(AtomicFiles, LeftoversGoButLiveFilesStay) {
  const AtomicFile live(folder_ / "live");
  put(".0123456789abcdef.imf-tmp", "from a killed run");
  write_file(folder_ / "other", "");
  EXPECT_EQ(names_in(folder_), (std::set{"other"s, live.temporary().filename().string()}));
}

TEST_F(AtomicFiles, LinksAndPermissionsSurvive) {
  fs::permissions(put("target", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("target", folder_ / "link");
  write_file(folder_ / "link", "new");
  EXPECT_EQ(read_file(folder_ / "target", 100), "new");
  EXPECT_EQ(fs::status(folder_ / "target").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

using Paths = InFolder;

TEST_F(Paths, FaultsOfTheFileSystemAreTheLibrarysErrors) {
  const fs::path file = put("file", "");
  fs::create_symlink("loop", folder_ / "loop");
  EXPECT_TRUE(refuses([&] { list_folder(file); }, "file: cannot list the folder"));
  EXPECT_TRUE(refuses([&] { make_folder(file / "below"); }, "below: cannot create the folder"));
  EXPECT_TRUE(refuses([&] { rename_file(file, folder_ / "a/b"); }, "b: cannot put it in place"));
  EXPECT_TRUE(refuses([&] { real_path(folder_ / "loop"); }, "loop: cannot locate it"));
  EXPECT_THROW(remove_file(folder_), IoError);
}

TEST(Parallel, TheCallbackRunsOnTheCallerAndCancelsTheWorkers) {
  int calls = 0;
  Meter meter(
      [&, caller = std::this_thread::get_id()](std::string_view, std::uint64_t, std::uint64_t) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        if (++calls == 2) throw std::out_of_range("stop");
      },
      "stage", 0);
  EXPECT_THROW(parallel_for(4, 2, meter, [&](std::size_t) { meter.sleep(3'600'000); }),
               std::out_of_range);
}

}  // namespace
}  // namespace imf
