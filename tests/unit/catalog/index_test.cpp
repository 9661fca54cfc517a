#include "archive/yaml.hpp"
#include "catalog/index_writer.hpp"
#include "example.hpp"
#include "helpers.hpp"
#include "serial/yaml_io.hpp"

namespace imf {
namespace {

using Indexes = WithExample;

TEST_F(Indexes, ALargeZipIsIndexedInPartsThatJoinAgain) {
  const fs::path zip = export_example(Precision::int8, gate_);
  const IndexResult index =
      write_index({.folder = folder_ / "out", .base_url = "file://" + (folder_ / "out").string()},
                  {.largest_whole = 500'000, .part = 400'000});
  const Yaml entry = read_yaml_map(index.path)["models"]["cyrl-grek-latn-1.0-int8"];
  EXPECT_TRUE(entry["url"].is_null());
  EXPECT_EQ(entry["parts"].items.size(), (fs::file_size(zip) + 399'999) / 400'000);
  EXPECT_EQ(fs::file_size(zip.string() + ".part-00"), 400'000);
  ::setenv("SECRYST_CACHE", (folder_ / "cache").c_str(), 1);
  EXPECT_EQ(Model("cyrl-grek-latn-1.0", {.index = index.path}).translate("мир").output, "mir");
}

}  // namespace
}  // namespace imf
