#include "arguments.hpp"

#include "results.hpp"

namespace imf::python {
namespace {

CheckpointSource checkpoint_source(const nb::kwargs& given) {
  return {.location = get<Path>(given, "checkpoint"),
          .revision = get<std::string>(given, "revision"),
          .subfolder = get<Path>(given, "subfolder"),
          .base = get<Path>(given, "base"),
          .head = parse_head(get<std::string>(given, "head", "auto")),
          .start_token = get<std::optional<int>>(given, "start_token"),
          .input_eos = get(given, "input_eos", true),
          .prefix = get<std::string>(given, "prefix"),
          .assume_bytes = get(given, "assume_bytes", false),
          .assume_greedy = get(given, "assume_greedy", false),
          .drop_tensors = get(given, "drop_tensors", false)};
}

std::string column_of(const nb::kwargs& given, const char* name) {
  return PyIndex_Check(given[name].ptr()) != 0 ? std::to_string(get<std::size_t>(given, name))
                                               : get<std::string>(given, name);
}

DataFile data_file(const nb::kwargs& given) {
  DataFile file{.paths = get<std::vector<Path>>(given, "paths"),
                .format = parse_data_format(get<std::string>(given, "format", "auto")),
                .encoding = get<std::string>(given, "encoding"),
                .separator = get<std::string>(given, "separator"),
                .header = get(given, "header", true),
                .quotes = get<std::optional<bool>>(given, "quotes"),
                .input_column = column_of(given, "input_column")};
  if (given.contains("target_column")) {
    file.target_column = column_of(given, "target_column");
    file.target_separator = get<std::string>(given, "target_separator");
    file.input_paths = get<std::vector<Path>>(given, "inputs");
  }
  if (given.contains("prefix_column")) file.prefix_column = column_of(given, "prefix_column");
  if (given.contains("contents"))
    file.contents = get<std::optional<std::string>>(given, "contents");
  return file;
}

ScoreOptions score_options(const nb::kwargs& given) {
  ScoreOptions options{
      .convention = parse_convention(get<std::string>(given, "convention", "row-mean")),
      .phonemes = parse_phonemes(get<std::string>(given, "phonemes", "auto"))};
  for (const Score score : kScores) {
    if (const auto limit = get<std::optional<double>>(given, limit_name(score).c_str()))
      options.limits[score] = *limit;
  }
  return options;
}

GateOptions gate_options(const nb::kwargs& given) {
  GateOptions gate{.test_data = get<DataFile>(given, "test_data"),
                   .limit = get<std::size_t>(given, "limit"),
                   .max_len = max_len_of(given, kDefaultMaxLen),
                   .scoring = get<ScoreOptions>(given, "scoring"),
                   .mismatch_max = get<std::optional<double>>(given, "mismatch_max"),
                   .report = get<Path>(given, "report"),
                   .invocation = invocation_of(given)};
  for (const std::string& name : get<std::vector<std::string>>(given, "metrics"))
    gate.metrics.push_back(parse_score(name));
  return gate;
}

/// A file's path, or a mapping from words to their answers.
Lexicon lexicon_of(const nb::kwargs& given) {
  const nb::object value = given["lexicon"];
  if (value.is_none()) return {};
  if (!nb::hasattr(value, "items")) {
    const auto path = get<Path>(given, "lexicon");
    return without_gil([&] { return read_lexicon(path); });
  }
  std::vector<Lexicon::Entry> entries;
  for (const nb::handle item : value.attr("items")()) {
    std::pair<std::string, std::string> entry;
    if (!nb::try_cast(item, entry)) throw nb::type_error("lexicon must map each str to a str");
    entries.push_back({std::move(entry.first), std::move(entry.second)});
  }
  return Lexicon(std::move(entries));
}

ModelOptions model_options(const nb::kwargs& given) {
  return {.index = get<Path>(given, "index"),
          .engine = parse_engine(get<std::string>(given, "engine", "auto")),
          .decoder = parse_decoder(get<std::string>(given, "decoder", "auto")),
          .lexicon = given.contains("lexicon") ? lexicon_of(given) : Lexicon(),
          .threads = get(given, "threads", 0)};
}

OptionValue option_value(const nb::kwargs& given, const DecodingOption& option) {
  const std::string name(option.name);
  if (option.is<bool>()) return get<bool>(given, name.c_str());
  if (option.is<Lexicon>()) return lexicon_of(given);
  if (!option.is_number() || (option.takes_auto() && given[name.c_str()].equal(nb::str("auto"))))
    return get<std::string>(given, name.c_str());
  return get<std::uint64_t>(given, name.c_str());
}

TranslateOptions translate_options(const nb::kwargs& given) {
  OptionValues values;
  for (const auto [key, value] : given) {
    const auto name = nb::cast<std::string>(key);
    const DecodingOption* option = find_decoding_option(name);
    if (option == nullptr)
      throw nb::type_error(("got an unexpected keyword argument '" + name + "'").c_str());
    if (!value.is_none()) values[name] = option_value(given, *option);
  }
  return decoding_options(values);
}

template <typename Options>
void bind_group(nb::module_& module, const char* name, Options (*make)(const nb::kwargs&)) {
  nb::class_<Options>(module, name).def("__init__", [make](Options* self, const nb::kwargs& given) {
    new (self) Options(make(given));
  });
}

}  // namespace

Path out_of(const nb::kwargs& given) {
  Path out = need<Path>(given, "out");
  if (out.empty()) throw UsageError("`out` is empty; give it a path");
  return out;
}

std::vector<std::string> models_of(const nb::kwargs& given) {
  const auto paths = get<std::vector<Path>>(given, "models");
  return {paths.begin(), paths.end()};
}

int max_len_of(const nb::kwargs& given, int usual) {
  return given["max_len"].equal(nb::str("auto")) ? kAutoMaxLen : get(given, "max_len", usual);
}

std::optional<Shard> shard_of(const nb::kwargs& given) {
  const auto shard = get<std::optional<std::pair<int, int>>>(given, "shard");
  return shard ? std::optional(Shard{shard->first, shard->second}) : std::nullopt;
}

// Always installed, since it is also where Ctrl-C is noticed.
Invocation invocation_of(const nb::kwargs& given) {
  return {.command = get<std::string>(given, "call"), .spell = with_keywords};
}

Progress progress_of(const nb::kwargs& given) {
  const nb::handle callback = given["progress"];
  return [callback](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    const nb::gil_scoped_acquire gil;
    stop_if_exiting();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (done == 0 && stage.ends_with(kRateLimitStage))
      logger().attr("warning")("%s: %d s", text(stage), total);
    if (!callback.is_none()) callback(text(stage), done, total);
  };
}

void bind_options(nb::module_& module) {
  bind_group(module, "CheckpointSource", checkpoint_source);
  bind_group(module, "DataFile", data_file);
  bind_group(module, "ScoreOptions", score_options);
  bind_group(module, "GateOptions", gate_options);
  bind_group(module, "ModelOptions", model_options);
  bind_group(module, "TranslateOptions", translate_options);
  module.def("limit_names", [] { return list_of(kScores, limit_name); });
  module.def("decoding_names", [] {
    return list_of(kDecodingOptions, [](const DecodingOption& option) { return option.name; });
  });
}

}  // namespace imf::python
