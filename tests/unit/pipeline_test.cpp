// The public API from end to end, on the example model.
#include <thread>

#include "catalog/index_writer.hpp"
#include "imf/imf.hpp"
#include "support.hpp"
#include "support/yaml.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

class Pipeline : public InFolder {
 protected:
  fs::path export_example(Precision precision, const GateOptions& gate = {}) {
    return export_model({.checkpoint = {.location = IMF_EXAMPLE "/checkpoint"},
                         .out = folder_ / "out",
                         .metadata = IMF_EXAMPLE "/metadata.yaml",
                         .precisions = {precision},
                         .gate = gate})
        .zips[0]
        .path;
  }

  GateOptions gate_{.test_data = {.path = IMF_EXAMPLE "/test.jsonl"}, .limit = 500};
};

TEST_F(Pipeline, EveryPrecisionValidatesAndRuns) {
  for (const Precision precision :
       {Precision::fp32, Precision::fp16, Precision::int8, Precision::int4}) {
    const fs::path zip = export_example(precision);
    EXPECT_TRUE(validate(zip).ok());
    EXPECT_EQ(info(zip).members[0].weights_sha256.size(), 64);
    EXPECT_EQ(Model(zip).translate("Москва Αθήνα", {.window = 12}).output, "Moskva Athina");
    EXPECT_EQ(Model(zip, {.decoder = Decoder::plain}).translate("мир", {.beam = 3}).output, "mir");
  }
}

TEST_F(Pipeline, ACheckpointThatChangesMidwayGivesNoZip) {
  write_fixture({.out = folder_ / "fixture"});
  ExportOptions options{.checkpoint = {.location = folder_ / "fixture"}, .out = folder_ / "out"};
  options.progress = [&](std::string_view stage, auto, auto) {
    if (stage == "writing zips") fs::last_write_time(folder_ / "fixture/model.safetensors", {});
  };
  EXPECT_THROW(export_model(options), IoError);
  EXPECT_TRUE(names_in(folder_ / "out").empty());
}

TEST_F(Pipeline, OneModelServesSeveralThreads) {
  const Model model(export_example(Precision::int8), {.threads = 1});
  std::vector<std::jthread> callers;
  for (int beam = 1; beam <= 4; ++beam) {
    callers.emplace_back([&model, beam] {
      for (int round = 0; round < 20; ++round) {
        const auto results = model.translate_batch({"Москва", "", "θάλασσα"}, {.beam = beam});
        EXPECT_EQ(results[0].output + "," + results[1].output + "," + results[2].output,
                  "Moskva,,thalassa");
      }
    });
  }
}

TEST_F(Pipeline, AnInterruptedGateResumesUnlessItsInputsChanged) {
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

TEST_F(Pipeline, ALargeZipIsIndexedInPartsThatJoinAgain) {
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

TEST_F(Pipeline, ACancelledBuildIsNoFailureOfItsModel) {
  BuildOptions options{.registry = IMF_EXAMPLE "/../registry.yaml", .out = folder_};
  options.progress = [](std::string_view stage, auto, auto) {
    if (stage.ends_with("writing zips")) throw std::out_of_range("interrupted");
  };
  EXPECT_THROW(build(options), std::out_of_range);
  EXPECT_EQ(names_in(folder_ / "cyrl-grek-latn"), std::set{".imf-build.lock"s});
}

}  // namespace
}  // namespace imf
