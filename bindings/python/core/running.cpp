// Running a model: on texts, on a file, and behind a port.
#include <nanobind/stl/function.h>
#include <nanobind/stl/unique_ptr.h>

#include <algorithm>
#include <utility>

#include "front_end/job.hpp"
#include "front_end/output.hpp"
#include "present/present.hpp"
#include "present/runner.hpp"
#include "results.hpp"
#include "server/server.hpp"

namespace imf::python {
namespace {

ModelOptions loading_of(const nb::kwargs& given) {
  auto options = get<ModelOptions>(given, "load");
  options.progress = progress_of(given);
  return options;
}

TranslateOptions decoding_of(const nb::kwargs& given) {
  auto options = get<TranslateOptions>(given, "decoding");
  options.progress = progress_of(given);
  return options;
}

Model load(const nb::kwargs& given) {
  const auto name = need<Path>(given, "model");
  const ModelOptions options = loading_of(given);
  return without_gil([&] { return Model(name, options); });
}

std::string text_at(std::size_t index) { return "the text at index " + std::to_string(index); }

/// `index` is the text's place among many.
std::string text_of(nb::handle given, std::optional<std::size_t> index) {
  if (std::string value; nb::try_cast(given, value)) return value;
  const std::string which = index ? text_at(*index) : "the text";
  if (nb::isinstance<nb::str>(given))
    throw InputError(which + " has a lone surrogate, which UTF-8 cannot hold; decode it again");
  throw nb::type_error((which + " is " + nb::inst_name(given).c_str() + ", not str").c_str());
}

nb::object hypothesis_of(const Hypothesis& one) {
  return result_class("Hypothesis")(one.output, one.tokens, one.log_prob, one.score, one.truncated,
                                    one.loops, one.guarded);
}

nb::object answer_of(const Translation& one) {
  const nb::object span_class = result_class("Span");
  const nb::list spans = list_of(one.spans, [&](const TextSpan& span) {
    return span_class(one.output.substr(span.start, span.end - span.start), name_of(span.source),
                      span.confidence);
  });
  return result_class("Answer")(one.output, one.confidence, spans, one.truncated, one.loops);
}

/// The caller keeps the callbacks alive.
TranslationStream stream_of(const Model& model, const nb::kwargs& given, bool has_spans) {
  TranslateOptions options = decoding_of(given);
  options.tokens = false;
  options.spans = has_spans;
  if (const nb::handle callback = given["on_token"]; !callback.is_none()) {
    options.on_token = [callback](std::size_t index, int token) {
      const nb::gil_scoped_acquire gil;
      callback(index, token);
    };
  }
  return model.stream(options);
}

struct Row {
  std::string text;
  TextContext context;
};

void add_row(TranslationStream& stream, const Row& row, std::optional<std::size_t> index) {
  try {
    stream.add(row.text, row.context);
  } catch (const InputError& error) {
    if (!index) throw;
    throw InputError(text_at(*index) + ": " + error.what());
  }
}

/// The outputs or whole answers, and the counts of `warn_of_cuts`.
nb::tuple translate(const Model& model, const nb::kwargs& given) {
  const nb::object items = given["rows"];
  const bool is_alone = nb::len(items) == 1, is_detailed = get(given, "detailed", false);
  const auto place = [&](std::size_t index) {
    return is_alone ? std::nullopt : std::optional(index);
  };
  std::vector<Row> rows;
  for (const nb::handle item : items) {
    const auto index = place(rows.size());
    rows.push_back({text_of(item[0], index), {text_of(item[1], index), nb::cast<bool>(item[2])}});
  }
  TranslationStream stream = stream_of(model, given, is_detailed);
  std::vector<Translation> all(rows.size());
  present::Tally tally;
  without_gil([&] {
    for (std::size_t i = 0; i < rows.size(); ++i) add_row(stream, rows[i], place(i));
    for (Translation& one : all) tally.add(one = stream.next());
  });
  const auto result_of = [&](const Translation& one) {
    return is_detailed ? answer_of(one) : nb::cast(one.output);
  };
  return nb::make_tuple(list_of(all, result_of), tally.truncated, tally.loops, tally.cut_back);
}

nb::list n_best(const Model& model, const nb::kwargs& given) {
  const std::string input = text_of(given["text"], std::nullopt);
  const TranslateOptions options = decoding_of(given);
  Translation best = without_gil([&] { return model.translate(input, options); });
  std::vector<Hypothesis> all = std::exchange(best.n_best, {});
  if (all.empty()) all.push_back(std::move(best));
  return list_of(all, hypothesis_of);
}

class Stream {
 public:
  Stream(const Model& model, const nb::kwargs& given)
      : callbacks_(given), stream_(stream_of(model, given, false)) {}

  void add(nb::handle text, nb::handle prefix, bool continues, std::size_t index) {
    add_row(stream_, {text_of(text, index), {text_of(prefix, index), continues}}, index);
  }
  /// The output, whether it was cut, and whether it loops.
  nb::tuple next() {
    const Translation best = without_gil([&] { return stream_.next(); });
    return nb::make_tuple(best.output, best.truncated, best.loops);
  }
  [[nodiscard]] bool has_answer_due() const { return stream_.is_full() || stream_.ready(); }

 private:
  nb::object callbacks_;
  TranslationStream stream_;
};

struct FileRun {
  Path model, out;
  DataFile input;
  ReadOptions read;
  ModelOptions load;
  TranslateOptions decoding;
  bool json = false;
  char separator = 0;
};

struct FileResult {
  present::Tally tally;
  std::vector<std::string> warnings;
};

FileResult answer_file(const FileRun& run) {
  InputReader reader(run.input, run.read);
  std::vector<Path> inputs = run.input.all_paths();
  inputs.insert(inputs.end(), {run.model, run.decoding.lexicon.file()});
  OutputWriter writer(run.out, inputs);
  const Model model(run.model, run.load);
  std::vector<std::string> warnings =
      present::warnings_of(model, run.decoding.beam > 1 || run.json || run.read.confidence_column);

  present::Runner runner(model.stream(run.decoding),
                         {.write = [&](const std::string& bytes) { writer.write(bytes); },
                          .is_json = run.json,
                          .separator = run.separator,
                          .reader = &reader});
  while (std::optional<Input> input = reader.next()) runner.add(std::move(*input), reader.name());
  runner.finish();
  writer.commit(run.read.progress);
  std::ranges::copy(reader.warnings(), std::back_inserter(warnings));
  std::ranges::copy(runner.tally().wrong_model_warning(model), std::back_inserter(warnings));
  return {runner.tally(), std::move(warnings)};
}

nb::object run_file(const nb::kwargs& given) {
  FileRun run{
      .model = need<Path>(given, "model"),
      .out = out_of(given),
      .input = get<DataFile>(given, "input"),
      .read = {.append_column = get<std::optional<std::string>>(given, "append_column"),
               .confidence_column = get<std::optional<std::string>>(given, "confidence_column"),
               .progress = progress_of(given)},
      .load = loading_of(given),
      .decoding = decoding_of(given),
      .json = get(given, "json", false)};
  run.separator = present::settle_answer_form(run.read, run.decoding, run.json, run.out);
  const auto [tally, warnings] = without_gil([&] { return answer_file(run); });
  warn(warnings);
  return result_class("Run")("path"_a = run.out, "rows"_a = tally.rows,
                             "truncated"_a = tally.truncated, "loops"_a = tally.loops,
                             "guarded"_a = tally.guarded, "cut_back"_a = tally.cut_back,
                             "lexicon_words"_a = tally.lexicon_words);
}

std::unique_ptr<server::Server> open_server(const nb::kwargs& given) {
  const server::Options options{
      .models = models_of(given),
      .host = get<std::string>(given, "host", server::Options().host),
      .port = get<std::uint16_t>(given, "port", server::Options().port),
      .key_file = get<Path>(given, "key_file"),
      .key = get<std::string>(given, "key"),
      .allow_origin = get<std::vector<std::string>>(given, "allow_origin"),
      .access_log = get<Path>(given, "access_log"),
      .load = loading_of(given)};
  auto opened = without_gil([&] {
    return std::make_unique<server::Server>(
        options, [](server::Level level, const std::string& message) {
          constexpr std::array kMethods{"info", "warning", "error"};
          const nb::gil_scoped_acquire gil;
          logger().attr(kMethods.at(static_cast<std::size_t>(level)))("%s",
                                                                      text(with_keywords(message)));
        });
  });
  warn(opened->warnings());
  return opened;
}

void run_server(server::Server& server, const std::function<bool()>& should_stop) {
  without_gil([&] { server.run(should_stop); });
}

}  // namespace

void bind_running(nb::module_& module) {
  module.def("load", load);
  module.def("run", run_file);
  nb::class_<Model>(module, "Model")
      .def("id", &Model::id)
      .def("digest", &Model::digest)
      .def("kind", &Model::kind)
      .def("engine", &Model::engine)
      .def("instruction_set", &Model::instruction_set)
      .def("warnings", [](const Model& model) { return messages(model.warnings()); })
      .def("score_warnings",
           [](const Model& model) {
             return messages(without_gil([&] { return model.score_warnings(); }));
           })
      .def("translate", translate)
      .def("n_best", n_best);
  nb::class_<Stream>(module, "Stream")
      .def("__init__", [](Stream* self, const Model& model,
                          const nb::kwargs& given) { new (self) Stream(model, given); })
      .def("add", &Stream::add, "text"_a.none(), "prefix"_a, "continues"_a, "index"_a)
      .def("next", &Stream::next)
      .def("has_answer_due", &Stream::has_answer_due);
  module.def("serve", open_server);
  nb::class_<server::Server>(module, "Server")
      .def("url", &server::Server::url)
      .def("models",
           [](const server::Server& self) {
             return list_of(self.models(), [](const auto& one) { return text(one.name); });
           })
      .def("run", run_server)
      .def("reload",
           [](server::Server& self) { return without_gil([&] { return self.reload({}); }); });
}

}  // namespace imf::python
