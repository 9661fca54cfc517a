#include "engine/classifier.hpp"
#include "helpers.hpp"
#include "imf/imf.hpp"
#include "search/plane_decoding.hpp"

namespace imf {
namespace {

/// Gives the bytes of a row these classes, whatever it is fed.
class FixedVotes final : public Classifier {
 public:
  explicit FixedVotes(Tokens votes) : votes_(std::move(votes)) {}
  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }

 private:
  [[nodiscard]] std::vector<Logits> classify(std::span<const PlaneRow> /*rows*/,
                                             Meter& /*meter*/) const override {
    Logits logits{.values = std::vector<float>(3 * votes_.size()), .vocab_size = 3};
    for (std::size_t at = 0; at < votes_.size(); ++at) logits.values[3 * at + votes_[at]] = 1;
    return {logits};
  }

  Tokens votes_;
  EngineTraits traits_;
};

TEST(PlaneVotes, TheCommonestClassWinsAndATieGoesToTheEarliestByte) {
  const PlaneDecoding decoding({"", "1", "2"}, 1);
  const auto vote = [&](const std::string& text, const Tokens& votes) {
    Meter meter;
    const PlaneTrace trace = decoding.trace(FixedVotes(votes), {&text, 1}, 100, meter)[0];
    return trace.output + (trace.has_tied_vote ? " tied" : "");
  };
  EXPECT_EQ(vote("aé", {1, 2, 2}), "a1é2");
  EXPECT_EQ(vote("é", {2, 1}), "é2 tied");
  EXPECT_EQ(vote("ភ", {2, 1, 1}), "ភ1");
  EXPECT_EQ(vote("ភ", {2, 0, 1}), "ភ2 tied");
  EXPECT_EQ(vote("😀", {2, 1, 1, 2}), "😀2 tied");
  EXPECT_EQ(vote("😀", {2, 0, 1, 1}), "😀1");
}

class Planes : public InFolder {
 protected:
  ExportedZip export_plane(const GateOptions& gate = {}) {
    const fs::path example = fs::path(IMF_EXAMPLE).parent_path() / "arab-plane";
    return export_model(
               {.checkpoint = {.location = example / "model.pt", .base = example / "backbone"},
                .out = folder_ / "out",
                .precisions = {Precision::int8},
                .gate = gate})
        .zips[0];
  }
};

TEST_F(Planes, ThreadsShareAModelWithTheirOwnOptions) {
  const fs::path zip = export_plane().path;
  for (const EngineChoice engine : {EngineChoice::native, EngineChoice::onnx}) {
    const Model model(zip, {.engine = engine, .share_batches = true, .threads = 2});
    EXPECT_EQ(model.kind(), "plane");
    EXPECT_THROW(std::ignore = model.translate("a", {.beam = 2}), UsageError);
    std::vector<JoiningThread> callers;
    for (const bool keep_marks : {false, true, true}) {
      callers.emplace_back([&model, keep_marks] {
        for (int round = 0; round < 3; ++round) {
          const auto results = model.translate_batch({keep_marks ? "سُنش" : "سنش", "", "سَ"},
                                                     {.window = 9, .keep_marks = keep_marks});
          EXPECT_EQ(results[0].output + results[1].output, keep_marks ? "سُنِشَ" : "سَنَشَ");
          EXPECT_TRUE(!keep_marks || results[2].output == "سَ");
        }
      });
    }
  }
}

TEST_F(Planes, TheGateAndTheVectorsRunFromEndToEnd) {
  const fs::path pairs = put("pairs.csv", "input,target\nسنش,سَنَشَ\nجاقس,جَاقِسٌ\n");
  const ExportedZip gated = export_plane({.test_data = {.paths = {pairs}}});
  ASSERT_EQ(gated.failures.size(), 1);
  EXPECT_TRUE(gated.failures[0].starts_with("sample limit"));
  EXPECT_EQ(gated.parity->margins.tokens, 2 * 14);
  EXPECT_EQ(gated.parity->der_onnx, 0);

  const fs::path zip = export_plane().path, vectors = folder_ / "vectors.json";
  EXPECT_EQ(write_conformance({.zip = zip, .inputs = {.paths = {pairs}}, .out = vectors}).vectors,
            2);
  EXPECT_TRUE(check_conformance({.zip = zip, .vectors = vectors}).passed());
}

}  // namespace
}  // namespace imf
