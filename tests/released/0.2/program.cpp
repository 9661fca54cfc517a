// A program written against release 0.2. It runs in a copy of this folder.
// It fills structs by position, as well as by name: fields may only be added at the end.
#include <filesystem>
#include <fstream>
#include <imf/imf.hpp>
#include <iostream>

namespace {

const std::string kZip = "release/upper/upper-1.0-fp32.zip";
const std::string kInt8 = "release/upper/upper-1.0-int8.zip";
const std::string kPlane = "release/plane/arab-plane-1.0-fp32.zip";
const imf::DataFile kData{"test.tsv", imf::parse_data_format("table"),
                          "input",    "target",
                          "utf-8",    "|",
                          "tab",      true,
                          false,      {}};
const imf::CheckpointSource kSource{"checkpoint", "",   "", imf::parse_head("untied"), 0, true,
                                    "",           true, ""};
const imf::ScoreOptions kScoring{imf::parse_convention("corpus-level"),
                                 {{imf::Score::cer, 5}, {imf::parse_score("exact_match"), 90}}};
const imf::GateOptions kGate{kData, 500, imf::kAutoMaxLen, "gate.html", kScoring, {imf::Score::cer},
                             5};

template <class... Values>
void say(const Values&... values) {
  const char* gap = "";
  ((std::cout << gap << values, gap = " "), ...);
  std::cout << '\n';
}

std::string url_of(const std::string& folder) {
  return "file://" + std::filesystem::absolute(folder).string();
}

void export_zips(const imf::Progress& progress) {
  const imf::CheckpointInfo seen = imf::inspect(kSource, progress);
  say(seen.kind, seen.family, seen.parameters, seen.zips.size(), seen.classes.size());
  const imf::ExportResult exported = imf::export_model({kSource,
                                                        "zips",
                                                        "metadata.yaml",
                                                        {{"id", "mine-2.0"}},
                                                        {},
                                                        {imf::parse_precision("int8")},
                                                        imf::parse_compression("store"),
                                                        kGate,
                                                        1,
                                                        progress,
                                                        true,
                                                        std::nullopt});
  const imf::ExportedZip& zip = exported.zips.at(0);
  say(exported.id, to_string(zip.precision), zip.published(), zip.parity->passed(),
      exported.release_needs.size(), imf::validate(zip.path, true, progress).ok());

  const imf::ExportResult plane = imf::export_model({
      .checkpoint = {.location = "plane/model.pt", .base = "plane/backbone"},
      .out = "zips",
      .metadata = "plane/metadata.yaml",
      .precisions = {imf::Precision::int8},
      .passes = 3,
  });
  say(plane.id,
      imf::info(plane.zips.at(0).path).metadata_yaml.find("k_passes: 3") != std::string::npos);

  const imf::ZipInfo info = imf::info(kZip, progress);
  const imf::ZipMember& graph = info.members.at(0);
  say(graph.name, graph.weights_sha256, graph.edited, info.damage.size());
  std::ofstream("reused.yaml") << info.metadata_json;
  const std::vector<std::string> warnings =
      imf::pack({kZip, "reused.yaml", "packed.zip", {}, imf::Compression::deflate, progress});
  say(warnings.size(), imf::validate("packed.zip").ok());
  imf::write_fixture({"fixture", 7, "tiny", progress});
}

void run(const imf::Progress& progress) {
  const imf::Model model(
      kZip, {imf::Decoder::automatic, 1, "", progress, imf::parse_engine("native"), false});
  say(model.id(), model.kind(), model.task(), model.source_script(), model.engine(),
      model.instruction_set().empty(), model.warnings().size(), model.score_warnings().size());
  const imf::TranslateOptions options{
      8,    2,    1,    1, 100, progress, "b", false, false, true, imf::parse_normalization("nfc"),
      true, true, false};
  imf::check_input("ad", options);
  const imf::Translation one = model.translate("ad", options);
  say(one.output, one.tokens.at(0), one.truncated, one.loops, one.guarded,
      one.log_prob <= one.score);
  const imf::Translation best = model.translate("head", {.beam = 3, .n_best = 2});
  say(best.n_best.size(), best.n_best.at(0).output,
      model.translate("head", {.max_len = 2}).truncated);
  say(model.translate_batch({"jig", "bad cafe"}, {.window = 4}).at(1).output,
      model.translate("bad", {.keep_letters = true}).output);

  const imf::Model graphs(kInt8, {.decoder = imf::parse_decoder("plain"), .share_batches = true});
  say(graphs.engine(), graphs.translate("bad").output);
  const imf::Model plane(kPlane);
  say(plane.kind(), plane.translate("سنش الجاقس").output);
  say(plane.translate("سُنش الجاقس", {.keep_marks = true}).output);

  std::ofstream("words.csv") << "id,input\n1,bad\n2,jig\n";
  imf::InputReader reader({.path = "words.csv"}, {"upper", progress});
  imf::OutputWriter writer("answers.csv", {"words.csv"});
  imf::TranslationStream stream = model.stream();
  while (const std::optional<imf::Input> input = reader.next()) stream.add(input->text);
  say(reader.name(), stream.size(), stream.is_full());
  while (stream.size() > 0) writer.write(reader.with_answer(stream.next().output));
  writer.write(reader.rest());
  writer.commit(progress);
  std::cout << std::ifstream("answers.csv").rdbuf();
}

void prove(const imf::Progress& progress) {
  const imf::ParityOptions options{{kInt8}, kSource, kGate, 1, progress, {}, false};
  const imf::StoredShare share = imf::parity_share(options, {1, 2}).at(0);
  const imf::ParityResult result = imf::parity(options).at(0);
  say(result.passed(), result.samples, result.margins.tokens, result.reused_rows == share.rows,
      to_string(result.gated_score), result.scores.at(imf::Score::cer).rows,
      to_json(result).front());
  say(imf::parity(
          {.zips = {kInt8}, .gate = {.test_data = kData}, .reference = kZip, .check_only = true})
          .at(0)
          .passed());

  const std::vector<imf::EvalResult> scored =
      imf::evaluate({{kZip, kInt8}, {}, kData, 50, kScoring, {}, {}, "scores.html", progress});
  const imf::EvalResult& second = scored.at(1);
  const imf::ScoreValue& cer = second.scores.at(imf::Score::cer);
  say(second.name, second.baseline, second.samples, second.passed(), cer.percent < 5,
      to_string(cer.convention), second.comparisons.at(imf::Score::cer).n, to_json(second).front());
  say(imf::limit_name(imf::kScores.front()), imf::limit_name(imf::Score::exact_match));
  const imf::MetricsResult traced =
      imf::check_metrics({"results/mapping.yaml", url_of("results"), progress});
  say(traced.models, traced.passed());

  say(imf::write_golden({kZip, kData, "golden.jsonl", 8, 1, progress, true}).rows);
  const imf::ConformanceResult written =
      imf::write_conformance({kZip, kData, "vectors.json", "upper-1.0", 3, 1, progress});
  const imf::ConformanceCheck checked = imf::check_conformance({kZip, "vectors.json", 1, progress});
  say(written.vectors, written.left_out(), checked.vectors, checked.passed());
}

void release(const imf::Progress& progress) {
  const imf::BuiltModel shared =
      imf::build({"registry.yaml", "built", {"upper"}, false, 1, progress, imf::Shard{1, 2}}).at(0);
  const imf::BuiltModel built = imf::build({"registry.yaml", "built", {"upper"}}).at(0);
  say(to_string(shared.status), built.name, to_string(built.status), built.precisions.size());
  const imf::IndexResult index = imf::write_index({"built", "https://example.org", progress});
  say(index.path.string(), index.keys.size());
}

void errors() {
  try {
    const imf::Model absent("absent.zip");
  } catch (const imf::InputError& error) {
    say("InputError", error.file(), error.cause().empty());
  }
  try {
    imf::check_input("bad", {.beam = 0});
  } catch (const imf::UsageError& error) {
    say("UsageError", error.option());
  }
  say(imf::spell_options("use `head=untied`", [](const imf::NamedOption& option) {
    return "--" + option.name + " " + option.value;
  }));
}

}  // namespace

int main() try {
  bool heard = false;
  const imf::Progress progress = [&](std::string_view stage, std::uint64_t, std::uint64_t) {
    heard = stage != imf::kRateLimitStage;
  };
  export_zips(progress);
  run(progress);
  prove(progress);
  release(progress);
  errors();
  say(heard, imf::version().empty());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
