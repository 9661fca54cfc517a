// The library's calls for Python. The typed surface is in imf/__init__.py, which passes options
// as one dict and gets plain values back.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "imf/imf.hpp"

namespace nb = nanobind;

namespace {

/// Sets `field` from the option of that name, unless it is absent or None.
template <typename T>
void read(const nb::dict& options, const char* name, T& field) {
  if (!options.contains(name) || options[name].is_none()) return;
  if (!nb::try_cast(options[name], field)) {
    throw nb::type_error((std::string(name) + " has the wrong type, or is out of range").c_str());
  }
}

template <typename T>
T get(const nb::dict& options, const char* name, T fallback = {}) {
  read(options, name, fallback);
  return fallback;
}

int max_len_of(const nb::dict& options) {
  const bool is_auto = options.contains("max_len") && options["max_len"].equal(nb::str("auto"));
  return is_auto ? imf::kAutoMaxLen : get(options, "max_len", 256);
}

// Always installed, since it is also where Ctrl-C is noticed. `options` keeps the callback alive.
imf::Progress progress_of(const nb::dict& options) {
  const nb::handle callback = options["progress"];
  return [callback](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (done == 0 && stage == imf::kRateLimitStage) {
      nb::module_::import_("logging").attr("getLogger")("imf").attr("warning")("%s: %d s", stage,
                                                                               total);
    }
    if (!callback.is_none()) callback(stage, done, total);
  };
}

imf::CheckpointSource source_of(const nb::dict& options) {
  return {.location = get<std::filesystem::path>(options, "checkpoint"),
          .revision = get<std::string>(options, "revision"),
          .base = get<std::filesystem::path>(options, "base"),
          .head = imf::parse_head(get<std::string>(options, "head", "auto")),
          .start_token = get<std::optional<int>>(options, "start_token"),
          .input_eos = get(options, "input_eos", true),
          .prefix = get<std::string>(options, "prefix"),
          .assume_bytes = get(options, "assume_bytes", false),
          .subfolder = get<std::filesystem::path>(options, "subfolder")};
}

imf::GateOptions gate_of(const nb::dict& options) {
  imf::GateOptions gate{.max_len = max_len_of(options)};
  for (const auto& path : get<std::vector<std::filesystem::path>>(options, "test_data"))
    gate.test_data.add_path(path);
  gate.test_data.format = imf::parse_data_format(get<std::string>(options, "format"));
  read(options, "input_column", gate.test_data.input_column);
  read(options, "target_column", gate.test_data.target_column);
  read(options, "target_separator", gate.test_data.target_separator);
  read(options, "encoding", gate.test_data.encoding);
  read(options, "separator", gate.test_data.separator);
  read(options, "header", gate.test_data.header);
  read(options, "quotes", gate.test_data.quotes);
  read(options, "limit", gate.limit);
  read(options, "report", gate.report);
  read(options, "mismatch_max", gate.mismatch_max);
  gate.scoring.convention = imf::parse_convention(get<std::string>(options, "convention"));
  for (const imf::Score score : imf::kScores) {
    if (const auto limit = get<std::optional<double>>(options, imf::limit_name(score).c_str()))
      gate.scoring.limits[score] = *limit;
  }
  for (const std::string& name : get<std::vector<std::string>>(options, "metrics"))
    gate.metrics.push_back(imf::parse_score(name));
  return gate;
}

std::string keyword_for(const std::string& option) {
  return option == "precision" ? "precisions" : option == "compression" ? "compress" : option;
}

/// A message of the library, with the options that it names as keyword arguments.
std::string with_keywords(std::string_view message) {
  return imf::spell_options(message, [](const imf::NamedOption& option) {
    const std::string& value = option.value;
    const bool is_text = value.find_first_not_of("0123456789") != std::string::npos;
    return keyword_for(option.name) + "=" +
           (value == "true"    ? "True"
            : value == "false" ? "False"
            : is_text          ? '"' + value + '"'
                               : value);
  });
}

std::vector<std::string> with_keywords(std::vector<std::string> messages) {
  for (std::string& message : messages) message = with_keywords(message);
  return messages;
}

std::string json_of(imf::ParityResult result) {
  result.failures = with_keywords(result.failures);
  result.warnings = with_keywords(result.warnings);
  return to_json(result);
}

template <typename Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

nb::tuple export_model(const nb::dict& given) {
  imf::ExportOptions options{
      .checkpoint = source_of(given),
      .precisions = {},
      .compression = imf::parse_compression(get<std::string>(given, "compress")),
      .gate = gate_of(given),
      .progress = progress_of(given)};
  read(given, "out", options.out);
  read(given, "metadata", options.metadata);
  read(given, "fields", options.fields);
  read(given, "readme", options.readme);
  read(given, "any_past_shape", options.any_past_shape);
  read(given, "passes", options.passes);
  read(given, "threads", options.threads);
  for (const std::string& name : get<std::vector<std::string>>(given, "precisions")) {
    options.precisions.push_back(imf::parse_precision(name));
  }
  const imf::ExportResult result = without_gil([&] { return imf::export_model(options); });
  nb::list zips;
  for (const imf::ExportedZip& zip : result.zips) {
    zips.append(nb::make_tuple(to_string(zip.precision), zip.path,
                               zip.parity ? json_of(*zip.parity) : "",
                               with_keywords(zip.failures)));
  }
  return nb::make_tuple(result.id, zips, with_keywords(result.release_needs),
                        with_keywords(result.warnings));
}

nb::tuple validate(const nb::dict& given) {
  const auto zip = get<std::filesystem::path>(given, "zip");
  const bool strict = get(given, "strict", false);
  const imf::Progress progress = progress_of(given);
  const imf::Validation result = without_gil([&] { return imf::validate(zip, strict, progress); });
  return nb::make_tuple(with_keywords(result.errors), with_keywords(result.warnings));
}

std::string parity(const nb::dict& given) {
  const imf::ParityOptions options{.zips = {get<std::filesystem::path>(given, "zip")},
                                   .checkpoint = source_of(given),
                                   .gate = gate_of(given),
                                   .threads = get(given, "threads", 0),
                                   .progress = progress_of(given),
                                   .reference = get<std::filesystem::path>(given, "reference"),
                                   .check_only = get(given, "check_only", false)};
  return json_of(without_gil([&] { return imf::parity(options); })[0]);
}

imf::Model load(const nb::dict& given) {
  const auto model = get<std::filesystem::path>(given, "model");
  const imf::ModelOptions options{.decoder = imf::parse_decoder(get<std::string>(given, "decoder")),
                                  .threads = get(given, "threads", 0),
                                  .index = get<std::filesystem::path>(given, "index"),
                                  .progress = progress_of(given),
                                  .engine = imf::parse_engine(get<std::string>(given, "engine"))};
  return without_gil([&] { return imf::Model(model, options); });
}

std::vector<std::string> texts_of(const nb::handle& given) {
  std::vector<std::string> texts;
  for (const nb::handle text : given) {
    if (nb::try_cast(text, texts.emplace_back())) continue;
    const std::string which =
        nb::len(given) == 1 ? "the text" : "the text at index " + std::to_string(texts.size() - 1);
    if (nb::isinstance<nb::str>(text))
      throw imf::InputError(which +
                            " has a lone surrogate, which UTF-8 cannot hold; decode it again");
    throw nb::type_error((which + " is " + nb::inst_name(text).c_str() + ", not str").c_str());
  }
  return texts;
}

/// For each text, its hypotheses as tuples, best first.
nb::list search(const imf::Model& model, const nb::dict& given) {
  const std::vector<std::string> texts = texts_of(given["texts"]);
  imf::TranslateOptions options{.max_len = max_len_of(given), .progress = progress_of(given)};
  read(given, "batch_size", options.batch_size);
  read(given, "beam", options.beam);
  read(given, "n_best", options.n_best);
  read(given, "window", options.window);
  read(given, "prefix", options.prefix);
  read(given, "draft", options.draft);
  read(given, "keep_letters", options.keep_letters);
  read(given, "keep_marks", options.keep_marks);
  read(given, "valid_utf8", options.valid_utf8);
  read(given, "loop_guard", options.loop_guard);
  options.normalize = imf::parse_normalization(get<std::string>(given, "normalize", "none"));
  nb::list rows;
  for (imf::Translation& translation :
       without_gil([&] { return model.translate_batch(texts, options); })) {
    if (translation.n_best.empty()) translation.n_best.push_back(translation);
    nb::list ranked;
    for (const imf::Hypothesis& h : translation.n_best) {
      ranked.append(nb::make_tuple(h.output, h.tokens, h.log_prob, h.score, h.truncated, h.loops));
    }
    rows.append(ranked);
  }
  return rows;
}

void raise_as(const char* type, const imf::Error& error) {
  // A message may quote a path that is not UTF-8.
  const auto decoded = [](const std::string& text) {
    return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
  };
  const std::string file = error.file();
  const nb::object kind = nb::module_::import_("imf._errors").attr(type);
  const nb::object raised =
      kind(decoded((file.empty() ? "" : file + ": ") + with_keywords(error.cause())));
  if (!file.empty()) raised.attr("file") = decoded(file);
  if (!error.option().empty()) raised.attr("option") = keyword_for(error.option());
  PyErr_SetObject(kind.ptr(), raised.ptr());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const imf::UsageError& error) {
    raise_as("UsageError", error);
  } catch (const imf::InputError& error) {
    raise_as("InputError", error);
  } catch (const imf::IoError& error) {
    raise_as("IoError", error);
  } catch (const imf::Error& error) {
    raise_as("Error", error);
  }
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  nb::register_exception_translator(translate_error);
  module.def("version", imf::version);
  module.def("export", export_model);
  module.def("validate", validate);
  module.def("parity", parity);
  module.def("load", load);
  nb::class_<imf::Model>(module, "Model")
      .def("id", &imf::Model::id)
      .def("kind", &imf::Model::kind)
      .def("engine", &imf::Model::engine)
      .def("instruction_set", &imf::Model::instruction_set)
      .def("warnings", [](const imf::Model& model) { return with_keywords(model.warnings()); })
      .def("search", search)
      .def("score_warnings", &imf::Model::score_warnings, nb::call_guard<nb::gil_scoped_release>());
}
