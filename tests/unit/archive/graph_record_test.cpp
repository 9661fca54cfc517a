#include "archive/graph_record.hpp"

#include "helpers.hpp"
#include "serial/zip_writer.hpp"

namespace imf {
namespace {

using GraphRecords = InFolder;

TEST_F(GraphRecords, OnlyAMessageIsTakenForAnEntry) {
  const std::string digest(64, 'a'), entry = "\x56\x0a\x12imf.weights_sha256\x12\x40" + digest;
  Meter meter;
  AtomicFile file(folder_ / "a.zip");
  // Field 14, as a message and as a number.
  write_zip(file,
            {member_of_text("message", "\x72" + entry), member_of_text("number", "\x70" + entry)},
            meter);
  const ZipReader zip(file.temporary());
  for (const auto& [member, expected] : {std::pair{"message", digest}, {"number", ""}}) {
    GraphInput input(zip.open(*zip.find(member)), portable_codecs(), meter);
    EXPECT_EQ(read_graph_record(input).weights_sha256, expected);
  }
}

}  // namespace
}  // namespace imf
