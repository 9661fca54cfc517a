#include "gate/golden.hpp"

#include "imf/gate.hpp"
#include "records/records.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/output.hpp"

namespace imf {
namespace {

constexpr std::size_t kRowsAtOnce = 4096;

std::vector<std::string> next_texts(Records& reader, const TranslateOptions& options) {
  std::vector<std::string> texts;
  while (texts.size() < kRowsAtOnce) {
    std::optional<Record> row = reader.next();
    if (!row) break;
    try {
      check_input(row->input, options);
    } catch (const InputError&) {
      refuse(reader.name(), "line {}: is too long for a golden file; split the row", row->line);
    }
    texts.push_back(std::move(row->input));
  }
  return texts;
}

}  // namespace

std::string golden_row(const std::string& input, const Hypothesis& output) {
  return dump_json({{"input", input}, {"tokens", output.tokens}, {"output", output.output}}) + "\n";
}

GoldenResult write_golden(const GoldenOptions& options) {
  std::vector<fs::path> inputs = options.inputs.paths();
  inputs.push_back(options.zip);
  require_no_overwrite({options.out}, inputs);
  const TranslateOptions translate{
      .max_len = options.max_len, .progress = options.progress, .copy_blank = false};
  Records reader(options.inputs, false, {.progress = options.progress});
  std::vector<std::string> texts = next_texts(reader, translate);
  if (texts.empty()) refuse(reader.name(), "holds no inputs; check that it is the right file");
  const Model model(
      options.zip,
      {.threads = options.threads, .progress = options.progress, .engine = EngineChoice::onnx});

  OutputFile out(options.out);
  GoldenResult result{.rows = 0, .warnings = model.warnings()};
  std::size_t capped = 0, looping = 0;
  for (; !texts.empty(); texts = next_texts(reader, translate)) {
    const std::vector<Translation> outputs = model.translate_batch(texts, translate);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      out.file().write(golden_row(texts[i], outputs[i]));
      capped += outputs[i].truncated ? 1 : 0;
      looping += outputs[i].loops ? 1 : 0;
    }
    result.rows += texts.size();
  }
  out.commit(options.progress);
  std::ranges::copy(reader.warnings(), std::back_inserter(result.warnings));
  if (capped > 0) {
    result.warnings.push_back(fmt::format(
        "{} of {} outputs were cut by the length cap{}{}", capped, result.rows,
        looping > 0 ? fmt::format(", and in {} the output repeats itself", looping) : "",
        looping < capped ? "; see `max_len`" : ""));
  }
  return result;
}

}  // namespace imf
