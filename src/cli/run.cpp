#include <chrono>
#include <deque>
#include <memory>

#include "flags.hpp"
#include "imf/model.hpp"
#include "json.hpp"

namespace imf {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Hypothesis, tokens, output, score, log_prob,
                                                  truncated)
}

namespace imf::cli {
namespace {

constexpr std::size_t kMostCapWarnings = 10;

struct Arguments {
  std::string model;
  std::vector<std::string> texts;
  DataFile file;
  ModelOptions load;
  TranslateOptions translate;
  bool has_beam = false, no_draft = false, json = false, stats = false;
};

/// Spells out what would break the rule of one line per input.
std::string on_one_line(const std::string& text, bool has_tabs) {
  std::string line;
  for (const char c : text) {
    line += c == '\n'               ? "\\n"
            : c == '\r'             ? "\\r"
            : c == '\t' && has_tabs ? "\\t"
                                    : std::string(1, c);
  }
  return line;
}

class Runner {
 public:
  Runner(const Arguments& args, const Model& model, std::string place)
      : args_(args), stream_(model.stream(args.translate)), place_(std::move(place)) {}

  /// A refused input ends the run, but only after the answers to those before it.
  void add(Input input) {
    try {
      stream_.add(input.text);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} {}", place_, input.line), error.what());
    }
    inputs_.push_back(std::move(input));
    while (stream_.is_full()) answer();
  }

  [[nodiscard]] bool has_work() const { return stream_.size() > 0; }

  /// Prints the oldest input's answer.
  void answer() {
    const Translation result = stream_.next();
    print(inputs_.front().text, result);
    if (result.truncated && ++capped_ <= kMostCapWarnings) {
      report("warning", fmt::format("{} {}: the output was cut by the length cap; raise --max-len",
                                    place_, inputs_.front().line));
    }
    inputs_.pop_front();
    ++rows_;
    if (!stream_.ready()) flush_output();
  }

  void finish() {
    while (has_work()) answer();
    if (capped_ > kMostCapWarnings) {
      report("warning", fmt::format("{} of {} outputs were cut by the length cap", capped_, rows_));
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }

 private:
  void print(const std::string& input, const Translation& result) const {
    if (args_.json) {
      Json row{{"input", input}};
      row.update(Json(result));
      if (!result.n_best.empty()) row["n_best"] = result.n_best;
      return say_json(row);
    }
    std::vector<std::string> cells;
    cells.reserve(result.n_best.size());
    for (const Hypothesis& hypothesis : result.n_best) {
      cells.push_back(
          fmt::format("{}\t{:.4f}", on_one_line(hypothesis.output, true), hypothesis.log_prob));
    }
    put_line(cells.empty() ? on_one_line(result.output, false)
                           : fmt::to_string(fmt::join(cells, "\t")));
  }

  const Arguments& args_;
  TranslationStream stream_;
  std::string place_;
  std::deque<Input> inputs_;
  std::size_t rows_ = 0, capped_ = 0;
};

int run(Arguments& args) {
  using Clock = std::chrono::steady_clock;
  if (!args.texts.empty() && !args.file.path.empty())
    throw UsageError("give either text or --input, not both");
  if (!args.has_beam) args.translate.beam = std::max(args.translate.n_best, 1);
  args.translate.draft = !args.no_draft;
  check_input("", args.translate);
  args.load.progress = args.translate.progress = progress_bar();
  std::optional<InputReader> reader;
  if (args.texts.empty()) {
    if (args.file.path.empty()) args.file.path = "-";
    warn(reader.emplace(args.file).warnings());
  }

  const auto started = Clock::now();
  const Model model(args.model, args.load);
  clear_progress_bar();
  warn(model.warnings());
  if (args.translate.beam > 1 || args.json) warn(model.score_warnings());
  const auto loaded = Clock::now();
  Runner runner(args, model, reader ? reader->name() + ": line" : "argument");
  try {
    for (std::size_t i = 0; i < args.texts.size(); ++i)
      runner.add({.line = i + 1, .text = args.texts[i]});
    while (std::optional<Input> input = reader ? reader->next() : std::nullopt) {
      runner.add(std::move(*input));
      while (runner.has_work() && !reader->ready()) runner.answer();
    }
  } catch (const InputError&) {
    runner.finish();
    throw;
  }
  runner.finish();
  if (args.stats) {
    using Seconds = std::chrono::duration<double>;
    report("stats",
           fmt::format("loaded in {:.3f} s; {} rows in {:.3f} s", Seconds(loaded - started).count(),
                       runner.rows(), Seconds(Clock::now() - loaded).count()));
    const std::string instructions = model.instruction_set();
    report("stats", fmt::format("engine {}, instruction set {}", model.engine(),
                                instructions.empty() ? "chosen by ONNX Runtime" : instructions));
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
  command.add({"--input", "FILE", "Read inputs from lines, JSONL, a JSON array, CSV or TSV"},
              args->file.path);
  add_data_layout(command, args->file);
  command.add_switch("--json", "Print a JSON object for each input", args->json);
  add_max_len(command, args->translate.max_len);
  command.add({"--window", "BYTES", "Split longer inputs at sentence or word boundaries"},
              args->translate.window);
  command.add({"--prefix", "TEXT", "Plain text to put before each input and each window"},
              args->translate.prefix);
  command.on({"--beam", "N", "The beam's width (default: 1, or --n-best)"},
             [=](const std::string& text) {
               args->translate.beam = static_cast<int>(parse_number("--beam", text, INT32_MAX));
               args->has_beam = true;
             });
  command.add({"--n-best", "K", "Print the K best outputs with their log-probabilities"},
              args->translate.n_best);
  command.add({"--batch-size", "N", "Rows decoded at once (default: within a 1 GiB budget)"},
              args->translate.batch_size);
  command.on({"--engine", "auto|native|onnx", "imf's own engine, or ONNX Runtime (default: auto)"},
             [=](const std::string& text) { args->load.engine = parse_engine(text); });
  command.add_switch("--no-draft", "Do not guess tokens ahead; the answers are the same",
                     args->no_draft);
  command.on({"--decoder", "kv|plain", "Run this decoder graph, on ONNX Runtime"},
             [=](const std::string& text) { args->load.decoder = parse_decoder(text); });
  command.add(
      {"--index", "URL_OR_PATH",
       "The model index (default: $SECRYST_INDEX, $INTERSCRIPT_ML_INDEX, or the public one)"},
      args->load.index);
  add_threads(command, args->load.threads);
  command.add_switch("--stats", "Report the times to load and to decode, and the engine",
                     args->stats);
  return [=] { return run(*args); };
}

}  // namespace imf::cli
