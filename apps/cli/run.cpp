#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "flags.hpp"
#include "front_end/output.hpp"
#include "present/runner.hpp"
#include "terminal.hpp"

namespace imf::cli {
namespace {

constexpr std::size_t kMostCapWarnings = 10;

struct Arguments {
  std::string model;
  std::vector<std::string> texts;
  DataFile file;
  ReadOptions read;
  std::filesystem::path out;
  ModelOptions load;
  OptionValues decoding;
  TranslateOptions translate;
  bool json = false, stats = false;
  char separator = 0;
};

void warn_of_cut(const std::string& place, const Hypothesis& answer, const present::Tally& tally) {
  if ((answer.truncated ? tally.truncated : tally.cut_back) > kMostCapWarnings) return;
  const char* cause =
      !answer.truncated
          ? "the model repeats itself, so its answer is cut back to the first round; check it"
      : answer.loops ? "the output repeats itself, and was cut by the length cap; the model has "
                       "lost its place in this input"
                     : "the output was cut by the length cap; raise --max-len";
  report("warning", fmt::format("{}: {}", place, cause));
}

void warn_of_totals(const present::Tally& tally) {
  if (tally.truncated > kMostCapWarnings) {
    const std::string loops = fmt::format(", and in {} the output repeats itself", tally.loops);
    report("warning", fmt::format("{} of {} outputs were cut by the length cap{}", tally.truncated,
                                  tally.rows, tally.loops > 0 ? loops : ""));
  }
  if (tally.cut_back > kMostCapWarnings) {
    report("warning",
           fmt::format(
               "in {} of {} outputs the model repeated itself, and was cut back to its first round",
               tally.cut_back, tally.rows));
  }
  if (tally.guarded > 0) {
    report("warning",
           fmt::format("the loop guard stopped {} of {} outputs", tally.guarded, tally.rows));
  }
}

/// A bare word is text, even if a file has that name.
void refuse_file_name(const std::string& text) {
  const std::filesystem::path path = text;
  std::error_code ignored;
  if ((path.has_extension() || path.has_parent_path()) &&
      std::filesystem::is_regular_file(path, ignored)) {
    throw UsageError(fmt::format(
        "'{0}' is a file; to read it, give --input {0}, and to answer its name, pipe that in",
        text));
  }
}

void settle_options(Arguments& args) {
  std::ranges::for_each(args.texts, refuse_file_name);
  if (!args.file.prefix_column.empty() && !args.texts.empty())
    throw UsageError("--prefix-column reads a file; name it with --input");
  if (!args.texts.empty() && !args.file.paths.empty())
    throw UsageError("give either text or --input, not both");
  if ((args.read.append_column || args.read.confidence_column) && !args.texts.empty())
    throw UsageError("--append-column returns a file; name it with --input");
  args.translate = decoding_options(args.decoding);
  args.separator = present::settle_answer_form(args.read, args.translate, args.json, args.out);
  if (args.texts.empty() && args.file.paths.empty()) args.file.paths = {"-"};
  args.load.progress = args.translate.progress = progress_bar();
  if (args.out.empty()) return;
  args.read.progress = args.load.progress;
  unwind_on_signals();
}

void feed(present::Runner& runner, InputReader& reader) {
  while (std::optional<Input> input = reader.next()) {
    runner.add(std::move(*input), reader.name());
    while (runner.has_work() && !reader.ready()) runner.answer();
  }
}

int run(Arguments& args) {
  using Clock = std::chrono::steady_clock;
  settle_options(args);
  std::optional<InputReader> reader;
  // A file is opened now, so that a mistake in it shows before the model loads. A pipe is not,
  // since its first line may take long to arrive.
  if (args.texts.empty() && args.file.paths[0] != "-") reader.emplace(args.file, args.read);
  std::vector<std::filesystem::path> inputs = args.file.all_paths();
  inputs.insert(inputs.end(), {args.model, args.translate.lexicon.file()});
  std::optional<OutputWriter> file;
  if (!args.out.empty()) {
    catch_signals();  // The temporary file exists before any progress is reported.
    file.emplace(args.out, inputs);
  }

  const auto started = Clock::now();
  const Model model(args.model, args.load);
  clear_progress_bar();
  warn(present::warnings_of(model,
                            args.translate.beam > 1 || args.json || args.read.confidence_column));
  const auto loaded = Clock::now();
  if (args.texts.empty() && !reader) reader.emplace(args.file, args.read);
  present::Runner runner(
      model.stream(args.translate),
      {.write = [&](const std::string& bytes) { file ? file->write(bytes) : put_bytes(bytes); },
       .is_json = args.json,
       .separator = args.separator,
       .reader = reader ? &*reader : nullptr,
       .flush = flush_output,
       .on_cut = warn_of_cut});
  try {
    for (std::size_t i = 0; i < args.texts.size(); ++i)
      runner.add({.text = args.texts[i]}, fmt::format("argument {}", i + 1));
    if (reader) feed(runner, *reader);
  } catch (const InputError&) {
    // A refused input ends the run, but only after the answers to those before it are printed.
    if (!file) {
      runner.drain();
      warn_of_totals(runner.tally());
    }
    throw;
  }
  runner.finish();
  warn_of_totals(runner.tally());
  warn(runner.tally().wrong_model_warning(model));
  if (file) file->commit(args.load.progress);
  if (reader) warn(reader->warnings());
  if (file) say_wrote(args.out, fmt::format(" ({} rows)", runner.tally().rows));
  if (args.stats) {
    using Seconds = std::chrono::duration<double>;
    report("stats",
           fmt::format("loaded in {:.3f} s; {} rows in {:.3f} s", Seconds(loaded - started).count(),
                       runner.tally().rows, Seconds(Clock::now() - loaded).count()));
    const std::string instructions = model.instruction_set();
    report("stats", fmt::format("engine {}, instruction set {}", model.engine(),
                                instructions.empty() ? "chosen by ONNX Runtime" : instructions));
    report("stats", "read " + model.describe(args.translate));
    if (args.translate.lexicon != Lexicon())
      report("stats", fmt::format("the lexicon answered {} words", runner.tally().lexicon_words));
  }
  return 0;
}

}  // namespace

Action run_command(Command& command) {
  const auto args = std::make_shared<Arguments>();
  command.describe("Run a model on text, a file or standard input",
                   "imf run khm-latn-1.0-int8.zip --input words.txt");
  command.add({"zip", "ZIP", "A zip, or a model id from the index", Need::required}, args->model);
  command.add({"text", "TEXT", "Inputs (default: the lines of standard input)"}, args->texts);
  add_data(command,
           {"--input", "FILE", "Read a document, or the inputs in JSONL, a JSON array, CSV or TSV"},
           args->file);
  command.on(
      {"--append-column", "NAME", "Write the input file back, with the answers in a new column"},
      [=](const std::string& text) { args->read.append_column = text; });
  command.on(
      {"--confidence-column", "NAME", "Add a column with each answer's confidence, from 0 to 1"},
      [=](const std::string& text) { args->read.confidence_column = text; });
  add_prefix_column(command, args->file);
  command.add({"--out", "FILE", "Write the answers there, all or none (default: print them)"},
              args->out);
  command.add_switch("--json", "Print a JSON object for each input", args->json);
  add_decoding(command, args->decoding);
  add_loading(command, args->load);
  command.add_switch(
      "--stats", "Report the times to load and to decode, the engine and the profile", args->stats);
  return [=] { return run(*args); };
}

}  // namespace imf::cli
