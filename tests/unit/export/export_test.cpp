#include "archive/zip_reader.hpp"
#include "example.hpp"
#include "helpers.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

using Exports = WithExample;

TEST_F(Exports, EveryPrecisionValidatesAndRuns) {
  for (const Precision precision :
       {Precision::fp32, Precision::fp16, Precision::int8, Precision::int4}) {
    const fs::path zip = export_example(precision);
    EXPECT_TRUE(validate(zip).ok());
    EXPECT_EQ(info(zip).members.back().weights_sha256.size(), 64);
    EXPECT_EQ(Model(zip).translate("Москва Αθήνα", {.window = 12}).output, "Moskva Athina");
    EXPECT_EQ(Model(zip, {.decoder = Decoder::plain}).translate("мир", {.beam = 3}).output, "mir");
  }
}

TEST_F(Exports, AnFp32ZipGivesWhatItsCheckpointDoesUnlessItChangesMidway) {
  ExportOptions options{.checkpoint = {.location = export_example(Precision::fp32)},
                        .out = folder_ / "again",
                        .precisions = {Precision::fp32, Precision::int8}};
  const fs::path again = export_model(options).zips[1].path;
  EXPECT_TRUE(read_file(again, SIZE_MAX) == read_file(export_example(Precision::int8), SIZE_MAX));
  options.progress = [&](std::string_view stage, auto, auto) {
    if (stage == "writing zips") fs::last_write_time(options.checkpoint.location, {});
  };
  EXPECT_THROW(export_model(options), IoError);
}

TEST_F(Exports, ACheckpointThatChangesMidwayGivesNoZip) {
  write_fixture({.out = folder_ / "fixture"});
  ExportOptions options{.checkpoint = {.location = folder_ / "fixture"}, .out = folder_ / "out"};
  options.progress = [&](std::string_view stage, auto, auto) {
    if (stage == "writing zips") fs::last_write_time(folder_ / "fixture/model.safetensors", {});
  };
  EXPECT_THROW(export_model(options), IoError);
  EXPECT_TRUE(names_in(folder_ / "out").empty());
}

TEST_F(Exports, TheMetadataIsFirstAndTheKvGraphLastBeforeAndAfterAPass) {
  const ZipReader before(export_example(Precision::int8));
  const ZipReader after(export_model({.checkpoint = {.location = IMF_EXAMPLE "/checkpoint"},
                                      .out = folder_ / "gated",
                                      .precisions = {Precision::int8},
                                      .gate = gate_})
                            .zips[0]
                            .path);
  const std::vector<std::string> order{"metadata.yaml", "README.md", "encoder.onnx", "decoder.onnx",
                                       "decoder-kv.onnx"};
  for (const ZipReader* zip : {&before, &after}) {
    EXPECT_TRUE(std::ranges::equal(zip->entries(), order, {}, &ZipEntry::name));
    EXPECT_TRUE(validate(zip->name()).ok());
  }
  EXPECT_EQ(after.entries().back().compressed_size, before.entries().back().compressed_size);
  EXPECT_NE(info(after.name()).metadata_yaml.find("parity:"), std::string::npos);
}

}  // namespace
}  // namespace imf
