// A program written against release 0.1. It runs in a copy of this folder.
#include <imf/imf.hpp>
#include <iostream>

namespace {

const std::string kZip = "release/upper/upper-1.0-fp32.zip";

void export_and_gate(const imf::Progress& progress) {
  // By position, as well as by name: fields may only be added at the end.
  const imf::CheckpointSource source{"checkpoint", "", "", imf::parse_head("untied"), 0, true};
  const imf::DataFile data{"test.tsv", imf::parse_data_format("table"), "input", "target"};
  const imf::GateOptions gate{data, 500, imf::kAutoMaxLen, "gate.html"};
  const imf::CheckpointInfo seen = imf::inspect(source, progress);
  std::cout << seen.family << ' ' << seen.parameters << ' ' << seen.zips.size() << '\n';

  const imf::ExportResult exported = imf::export_model({source,
                                                        "zips",
                                                        "metadata.yaml",
                                                        {{"id", "mine-2.0"}},
                                                        {},
                                                        {imf::parse_precision("int8")},
                                                        imf::parse_compression("store"),
                                                        gate,
                                                        1,
                                                        progress});
  const imf::ExportedZip& zip = exported.zips.at(0);
  std::cout << exported.id << ' ' << to_string(zip.precision) << ' ' << zip.published() << ' '
            << exported.release_needs.size() << ' ' << imf::validate(zip.path, true).ok() << '\n';

  const imf::ParityResult result = imf::parity({{kZip}, source, gate, 1, progress}).at(0);
  std::cout << result.passed() << ' ' << result.samples << ' ' << result.cer_delta << ' '
            << result.margins.tokens << ' ' << to_json(result).starts_with("{\"zip\"") << '\n';
}

void run(const imf::Progress& progress) {
  const imf::Model model(kZip, {imf::parse_decoder("kv"), 1, "", progress});
  const imf::TranslateOptions options{256, 0, 2, 2, 0, progress};
  imf::check_input("bad", options);
  const imf::Translation best = model.translate("bad", options);
  std::cout << model.id() << ' ' << best.output << ' ' << best.tokens.at(0) << ' '
            << best.n_best.size() << ' ' << best.truncated << ' ' << (best.score <= 0) << '\n';

  imf::InputReader reader({.path = "test.tsv"});
  const imf::Input first = *reader.next();
  std::cout << reader.name() << ' ' << first.line << ' ' << reader.ready() << ' '
            << reader.warnings().size() << ' '
            << model.translate_batch({first.text, "bad cafe"}, {.window = 4}).at(1).output << '\n';
  std::cout << imf::write_golden({kZip, {"test.tsv"}, "golden.jsonl", 8, 1, progress}).rows << '\n';
}

void release(const imf::Progress& progress) {
  const imf::ZipInfo zip = imf::info(kZip);
  std::cout << zip.members.at(0).name << ' ' << zip.members.at(0).weights_sha256 << ' '
            << zip.metadata_yaml.starts_with("format: imf-v1") << '\n';
  const imf::BuiltModel built = imf::build({"registry.yaml", "built", {"upper"}, false, 1}).at(0);
  std::cout << built.name << ' ' << to_string(built.status) << ' ' << built.precisions.size()
            << '\n';
  std::cout << imf::write_index({"built", "https://example.org", progress}).keys.size() << '\n';
  imf::write_fixture({"fixture", 7, "tiny", progress});
  try {
    imf::pack({kZip, "metadata.yaml", "packed.zip", {}, imf::Compression::automatic, progress});
  } catch (const imf::InputError&) {
    std::cout << "the metadata is not complete\n";
  }
}

}  // namespace

int main() try {
  bool heard = false;
  const imf::Progress progress = [&](std::string_view, std::uint64_t, std::uint64_t) {
    heard = true;
  };
  export_and_gate(progress);
  run(progress);
  release(progress);
  std::cout << heard << ' ' << imf::version().empty() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
