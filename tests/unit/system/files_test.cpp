#include "helpers.hpp"
#include "system/atomic_file.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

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

}  // namespace
}  // namespace imf
