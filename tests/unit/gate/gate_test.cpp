#include "example.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

using Gates = WithExample;

TEST_F(Gates, AnInterruptedGateResumesUnlessItsInputsChanged) {
  ParityOptions options{.zips = {export_example(Precision::fp32)},
                        .checkpoint = {.location = IMF_EXAMPLE "/checkpoint"},
                        .gate = gate_};
  const fs::path spool = folder_ / "out/.cyrl-grek-latn-1.0-fp32.zip.gate";
  const auto interrupt_at = [&](std::string_view wanted) {
    options.progress = [=](std::string_view stage, std::uint64_t done, std::uint64_t total) {
      if (stage == wanted && done == total) throw std::out_of_range("interrupted");
    };
    EXPECT_THROW(parity(options), std::out_of_range);
  };
  const auto loads_the_reference = [&] {
    bool loaded = false;
    options.progress = [&](std::string_view stage, auto, auto) {
      loaded |= stage == "loading the reference";
    };
    EXPECT_TRUE(parity(options)[0].passed());
    EXPECT_FALSE(fs::exists(spool));
    return loaded;
  };

  interrupt_at("running the reference");
  EXPECT_FALSE(loads_the_reference());
  interrupt_at("running the reference");
  options.gate.max_len = 100;
  EXPECT_TRUE(loads_the_reference());
  interrupt_at("running the reference");
  fs::resize_file(spool / *names_in(spool).begin(), 100);
  EXPECT_TRUE(loads_the_reference());
}

TEST_F(Gates, RecordingAPassNeverWritesInTheEarlierFile) {
  const fs::path zip = export_example(Precision::int8);
  const std::string before = read_file(zip, SIZE_MAX);
  fs::create_hard_link(zip, folder_ / "backup.zip");
  int looks = 0;
  parity({.zips = {zip},
          .checkpoint = {.location = IMF_EXAMPLE "/checkpoint"},
          .gate = gate_,
          .progress = [&](std::string_view stage, auto, auto) {
            if (stage != "recording the pass") return;
            ++looks;
            EXPECT_TRUE(read_file(zip, SIZE_MAX) == before);
          }});
  EXPECT_GT(looks, 0);
  EXPECT_TRUE(validate(zip, true).warnings.empty() &&
              info(zip).metadata_yaml.find("parity:") != std::string::npos);
  EXPECT_TRUE(read_file(folder_ / "backup.zip", SIZE_MAX) == before);
}

TEST_F(Gates, TheReportShowsOptionsAsCode) {
  export_example(
      Precision::fp32,
      {.test_data = gate_.test_data, .limit = 9, .max_len = 2, .report = folder_ / "r.html"});
  EXPECT_NE(read_file(folder_ / "r.html", SIZE_MAX).find("use `max_len=auto`"), std::string::npos);
}

}  // namespace
}  // namespace imf
