#include "helpers.hpp"
#include "package/metadata_rules.hpp"
#include "serial/yaml_io.hpp"

namespace imf {
namespace {

constexpr const char* kWritten =
    "note: no\nprecision: int4\nid: \"m-1.0\"\nmetrics:\n  - value: 1.50\n    name: cer\n    by: "
    "me\n"
    "parity:\n  samples: 600\n  tool: other\ndecoder: plain\n";

TEST(Metadata, KnownKeysAreTyped) {
  const Metadata metadata = parse_metadata(parse_yaml(kWritten, "f"));
  EXPECT_EQ(metadata.precision, Precision::int4);
  EXPECT_EQ(metadata.decoder, Decoder::plain);
  EXPECT_EQ(metadata.metrics.at(0).value.value(), 1.5);
  EXPECT_EQ(metadata.parity->samples.value(), 600);
  EXPECT_EQ(zip_name(metadata), "m-1.0-int4.zip");
}

TEST(Metadata, ARewriteChangesOnlyWhatWasChanged) {
  Metadata metadata = parse_metadata(parse_yaml(kWritten, "f"));
  EXPECT_EQ(emit_yaml(to_yaml(metadata)), kWritten);
  metadata.precision = Precision::fp16;
  metadata.metrics[0].name = "1.0";
  metadata.parity->cer_delta = Number::decimal(0.5);
  metadata.decoder.reset();
  metadata.sha256.entries.push_back({"a.onnx", "abc"});
  EXPECT_EQ(
      emit_yaml(to_yaml(metadata)),
      "note: no\nprecision: fp16\nid: \"m-1.0\"\nmetrics:\n  - value: 1.50\n    name: \"1.0\"\n    "
      "by: me\n"
      "parity:\n  samples: 600\n  tool: other\n  cer_delta: 0.5000\nsha256:\n  a.onnx: \"abc\"\n");
}

TEST(Metadata, AValueOfTheWrongFormIsEmptyAndKeptAndAFault) {
  const std::string written = "precision: int3\nparity: passed\n";
  const Metadata metadata = parse_metadata(parse_yaml(written, "f"));
  EXPECT_FALSE(metadata.precision);
  EXPECT_EQ(emit_yaml(to_yaml(metadata)), written);
  const std::string faults = fmt::to_string(fmt::join(metadata_faults(metadata), "\n"));
  EXPECT_NE(faults.find("line 1: precision is 'int3'"), std::string::npos);
  EXPECT_NE(faults.find("parity.samples is missing"), std::string::npos);
}

}  // namespace
}  // namespace imf
