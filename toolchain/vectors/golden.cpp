#include "vectors/golden.hpp"

#include <algorithm>

#include "archive/kind.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "eval/cut_outputs.hpp"
#include "imf/gate.hpp"
#include "records/records.hpp"
#include "search/loop_guard.hpp"
#include "search/search.hpp"
#include "system/output.hpp"
#include "t5/tokens.hpp"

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

std::vector<Translation> translate_as_runtimes(const Model& model,
                                               const std::vector<std::string>& texts,
                                               TranslateOptions options) {
  options.raw = true;
  return model.translate_batch(texts, options);
}

std::string golden_row(const std::string& input, const Hypothesis& output) {
  // The Python tool does not skip ids 0 and 2, as runtimes do, but wraps them round to invalid
  // bytes.
  Tokens wrapped = output.tokens;
  for (int& token : wrapped) token += token < kFirstByteToken ? 256 : 0;
  return fmt::format("{{\"input\": {}, \"tokens\": [{}], \"output\": {}}}\n", dump_json(input),
                     fmt::join(output.tokens, ", "), dump_json(detokenize(wrapped)));
}

GoldenResult write_golden(const GoldenOptions& options) {
  std::vector<fs::path> inputs = options.inputs.all_paths();
  inputs.push_back(options.zip);
  require_no_overwrite({options.out}, inputs);
  const TranslateOptions translate{.raw = true,
                                   .loop_guard = options.loop_guard,
                                   .max_len = options.max_len,
                                   .progress = options.progress};
  Records reader(options.inputs, Fields(options.inputs.input_column),
                 {.progress = options.progress});
  std::vector<std::string> texts = next_texts(reader, translate);
  if (texts.empty()) refuse(reader.name(), "holds no inputs; check that it is the right file");
  const Model model(
      options.zip,
      {.engine = EngineChoice::onnx, .threads = options.threads, .progress = options.progress});

  OutputFile out(options.out);
  GoldenResult result{.rows = 0, .warnings = model.warnings()};
  const bool has_guard = kind_named(model.kind()).takes("loop_guard");
  CutOutputs cut;
  std::size_t unguarded = 0, with_special_ids = 0;
  for (; !texts.empty(); texts = next_texts(reader, translate)) {
    const std::vector<Translation> outputs = translate_as_runtimes(model, texts, translate);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      out.file().write(golden_row(texts[i], outputs[i]));
      cut.add(outputs[i]);
      const Tokens& tokens = outputs[i].tokens;
      unguarded += has_guard && loop_guard_cuts(tokens) ? 1 : 0;
      with_special_ids +=
          std::ranges::any_of(tokens, [](int id) { return id < kFirstByteToken; }) ? 1 : 0;
    }
    result.rows += texts.size();
  }
  out.commit(options.progress);
  std::ranges::copy(cut.warnings(), std::back_inserter(result.warnings));
  if (unguarded > 0) {
    result.warnings.push_back(
        fmt::format("the Python tool and the TypeScript runtime stop {} of these outputs earlier; "
                    "for theirs, give `loop_guard`",
                    unguarded));
  }
  if (with_special_ids > 0) {
    result.warnings.push_back(
        fmt::format("{} outputs hold id 0 or 2, which is written as U+FFFD although runtimes skip "
                    "it; compare their tokens",
                    with_special_ids));
  }
  return result;
}

}  // namespace imf
