// Running a model: on texts, on a file, and behind a port.
#include <nanobind/stl/function.h>
#include <nanobind/stl/unique_ptr.h>

#include <algorithm>
#include <utility>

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

/// The outputs, how many of them were cut, and how many of those loop.
nb::tuple translate(const Model& model, const nb::kwargs& given) {
  std::vector<std::string> texts;
  const nb::object items = given["texts"];
  const bool is_alone = nb::len(items) == 1;
  for (const nb::handle item : items)
    texts.push_back(text_of(item, is_alone ? std::nullopt : std::optional(texts.size())));
  const TranslateOptions options = decoding_of(given);
  const auto all = without_gil([&] { return model.translate_batch(texts, options); });
  return nb::make_tuple(list_of(all, [](const Translation& one) { return nb::cast(one.output); }),
                        std::ranges::count_if(all, &Translation::truncated),
                        std::ranges::count_if(all, &Translation::loops));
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
      : callback_(given["progress"]), stream_(model.stream(decoding_of(given))) {}

  void add(nb::handle given, std::size_t index) {
    const std::string input = text_of(given, index);
    try {
      stream_.add(input);
    } catch (const InputError& error) {
      throw InputError(text_at(index) + ": " + error.what());
    }
  }
  /// The output, whether it was cut, and whether it loops.
  nb::tuple next() {
    const Translation best = without_gil([&] { return stream_.next(); });
    return nb::make_tuple(best.output, best.truncated, best.loops);
  }
  [[nodiscard]] bool has_answer_due() const { return stream_.is_full() || stream_.ready(); }

 private:
  nb::object callback_;
  TranslationStream stream_;
};

struct FileRun {
  Path model, out;
  DataFile input;
  ReadOptions read;
  ModelOptions load;
  TranslateOptions decoding;
  bool json = false;
};

struct FileResult {
  present::Tally tally;
  std::vector<std::string> warnings;
};

FileResult answer_file(const FileRun& run) {
  InputReader reader(run.input, run.read);
  std::vector<Path> inputs = run.input.paths();
  inputs.push_back(run.model);
  OutputWriter writer(run.out, inputs);
  const Model model(run.model, run.load);
  std::vector<std::string> warnings =
      present::warnings_of(model, run.decoding.beam > 1 || run.json);

  present::Runner runner(model.stream(run.decoding),
                         {.write = [&](const std::string& bytes) { writer.write(bytes); },
                          .is_json = run.json,
                          .sheet = run.read.append_column ? &reader : nullptr});
  while (std::optional<Input> input = reader.next())
    runner.add(std::move(input->text), reader.name(), input->line);
  runner.finish();
  writer.commit(run.read.progress);
  std::ranges::copy(reader.warnings(), std::back_inserter(warnings));
  return {runner.tally(), std::move(warnings)};
}

nb::object run_file(const nb::kwargs& given) {
  const FileRun run{
      .model = need<Path>(given, "model"),
      .out = out_of(given),
      .input = get<DataFile>(given, "input"),
      .read = {get<std::optional<std::string>>(given, "append_column"), progress_of(given)},
      .load = loading_of(given),
      .decoding = decoding_of(given),
      .json = get(given, "json", false)};
  present::check_answer_form(run.read, run.decoding, run.json);
  const auto [tally, warnings] = without_gil([&] { return answer_file(run); });
  warn(warnings);
  return result_class("Run")("path"_a = run.out, "rows"_a = tally.rows,
                             "truncated"_a = tally.truncated, "loops"_a = tally.loops,
                             "guarded"_a = tally.guarded);
}

std::unique_ptr<server::Server> open_server(const nb::kwargs& given) {
  const server::Options options{.models = models_of(given),
                                .host = get<std::string>(given, "host", server::Options().host),
                                .port = get<std::uint16_t>(given, "port", server::Options().port),
                                .key_file = get<Path>(given, "key_file"),
                                .key = get<std::string>(given, "key"),
                                .load = loading_of(given)};
  auto opened = without_gil([&] {
    return std::make_unique<server::Server>(options, [](const std::string& failure) {
      const nb::gil_scoped_acquire gil;
      logger().attr("error")("%s", text(with_keywords(failure)));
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
      .def("add", &Stream::add, "text"_a.none(), "index"_a)
      .def("next", &Stream::next)
      .def("has_answer_due", &Stream::has_answer_due);
  module.def("serve", open_server);
  nb::class_<server::Server>(module, "Server")
      .def("url", &server::Server::url)
      .def("models",
           [](const server::Server& self) {
             return list_of(self.models(), [](const auto& one) { return text(one.name); });
           })
      .def("run", run_server);
}

}  // namespace imf::python
