// The steps after an export, through the public API.
#include "example.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

using ReleaseSteps = WithExample;

TEST_F(ReleaseSteps, AZipIsScoredAndComparedWithSavedOutputs) {
  const std::vector<EvalResult> results =
      evaluate({.models = {export_example(Precision::int8)},
                .predictions = {.paths = {put("saved.txt", "mir\nne\n")}},
                .test_data = {.paths = {put("gold.csv", "input,target\nмир,mir\nда,da\n")}},
                .scoring = {.limits = {{Score::cer, 10}}},
                .report = folder_ / "scores.html"});
  EXPECT_TRUE(results[0].passed() && !results[1].passed());
  EXPECT_EQ(results[1].scores.at(Score::cer).percent, 50);
  EXPECT_EQ(results[1].comparisons.at(Score::exact_match).delta, -50);
}

TEST_F(ReleaseSteps, VectorsAreWrittenAndChecked) {
  const fs::path zip = export_example(Precision::fp32), out = folder_ / "vectors.json";
  const ConformanceResult written = write_conformance(
      {.zip = zip, .inputs = {.paths = {put("in.txt", "мир\nда\nмир\n")}}, .out = out});
  EXPECT_EQ(std::pair(written.vectors, written.left_out()), std::pair(2UL, 1UL));
  std::string text = read_file(out, SIZE_MAX);
  const fs::path changed = put("changed.json", text.replace(text.find("\"mir\""), 5, "\"mor\""));
  EXPECT_TRUE(check_conformance({.zip = zip, .vectors = out}).passed());
  EXPECT_EQ(check_conformance({.zip = zip, .vectors = changed}).failures.size(), 1);
}

TEST_F(ReleaseSteps, AShareAgainstAZipIsUsedAgain) {
  gate_.limit = 20;
  ParityOptions options{.zips = {export_example(Precision::int8)},
                        .reference = export_example(Precision::fp32),
                        .gate = gate_};
  EXPECT_EQ(parity_share(options, {1, 3})[0].rows, 20);
  EXPECT_THROW(parity_share(options, {4, 3}), UsageError);
  options.check_only = true;
  EXPECT_EQ(parity(options)[0].reused_rows, 20);
}

}  // namespace
}  // namespace imf
