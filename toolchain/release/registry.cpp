#include "release/registry.hpp"

#include <algorithm>
#include <functional>

#include "archive/yaml.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "hub/folder.hpp"
#include "imf/model.hpp"
#include "serial/yaml_io.hpp"
#include "source/open.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

class RegistryReader {
 public:
  explicit RegistryReader(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] std::vector<RegistryModel> read() const {
    std::vector<RegistryModel> models;
    const Yaml root = read_yaml_map(path_);
    read_keys(root, {{"models", [&](const Yaml& table) {
                        for (std::size_t i = 0; i < table.keys.size(); ++i)
                          models.push_back(read_model(table.keys[i], table.items[i]));
                      }}});
    if (models.empty()) refuse(path_, "lists no models; add them by name under 'models:'");
    return models;
  }

 private:
  using Readers = std::vector<std::pair<std::string, std::function<void(const Yaml&)>>>;

  [[noreturn]] void fail(const Yaml& at, std::string_view cause) const {
    refuse(path_, "line {}: {}", at.line, cause);
  }

  /// Hands each key's value to its reader. A key without a value counts as absent.
  void read_keys(const Yaml& map, const Readers& readers) const {
    if (!map.is_map()) fail(map, "expected 'key: value' lines");
    std::vector<std::string_view> known;
    for (const auto& [key, reader] : readers) known.push_back(key);
    std::vector<bool> seen(known.size());
    for (std::size_t i = 0; i < map.keys.size(); ++i) {
      const Yaml& key = map.keys[i];
      const std::size_t slot = std::ranges::find(known, ascii_lower(key.scalar)) - known.begin();
      if (slot == known.size()) {
        fail(key, fmt::format("unknown key '{}'; use one of {}", excerpt(key.scalar),
                              fmt::join(known, ", ")));
      }
      if (seen[slot]) fail(key, fmt::format("the key '{}' appears twice; remove one", known[slot]));
      seen[slot] = true;
      try {
        if (!map.items[i].is_null()) readers[slot].second(map.items[i]);
      } catch (const UsageError& error) {
        fail(key, error.what());
      }
    }
  }

  [[nodiscard]] const std::string& text(const Yaml& value) const {
    if (!value.is_scalar()) fail(value, "expected text; put it in quotes");
    return value.scalar;
  }

  [[nodiscard]] int number(const Yaml& value) const {
    if (!is_digits(value.scalar) || value.scalar.size() > 9) fail(value, "expected a whole number");
    return std::stoi(value.scalar);
  }

  [[nodiscard]] double decimal(const Yaml& value) const {
    const std::optional<double> number = value.number();
    if (!number || *number < 0) fail(value, "expected a number, as in 2.5");
    return *number;
  }

  [[nodiscard]] bool flag(const Yaml& value) const {
    return choose<bool>("value", ascii_lower(text(value)),
                        {{"true", true}, {"false", false}, {"yes", true}, {"no", false}});
  }

  [[nodiscard]] fs::path file(const Yaml& value) const { return path_.parent_path() / text(value); }

  [[nodiscard]] std::vector<fs::path> files(const Yaml& value) const {
    std::vector<fs::path> paths;
    for (const Yaml& item : value.is_list() ? value.items : std::vector{value})
      paths.push_back(file(item));
    if (paths.empty()) fail(value, "list at least one file");
    return paths;
  }

  // Absolute, so that the working directory cannot turn a path into a hub name.
  [[nodiscard]] std::string location(const Yaml& value) const {
    return is_hub_name(text(value), path_.parent_path()) ? text(value)
                                                         : absolute_path(file(value)).string();
  }

  [[nodiscard]] std::vector<Precision> precisions(const Yaml& value) const {
    std::vector<Precision> list;
    for (const Yaml& item : value.is_list() ? value.items : std::vector{value})
      list.push_back(parse_precision(text(item)));
    if (list.empty()) fail(value, "list at least one precision");
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
    return list;
  }

  /// The keys that set the maintainer's quality limits for a model.
  [[nodiscard]] Readers quality_readers(GateOptions& gate) const {
    using V = const Yaml&;
    Readers readers{
        {"convention", [&](V v) { gate.scoring.convention = parse_convention(text(v)); }},
        {"phonemes", [&](V v) { gate.scoring.phonemes = parse_phonemes(text(v)); }},
        {"mismatch_max", [&](V v) { gate.mismatch_max = decimal(v); }},
        {"metrics", [&](V v) {
           for (const Yaml& item : v.is_list() ? v.items : std::vector{v})
             gate.metrics.push_back(parse_score(text(item)));
         }}};
    for (const Score score : kScores)
      readers.emplace_back(limit_name(score),
                           [&, score](V v) { gate.scoring.limits[score] = decimal(v); });
    return readers;
  }

  [[nodiscard]] Readers size_readers(ExportOptions& options) const {
    using V = const Yaml&;
    ShrinkOptions& shrink = options.shrink;
    return {{"calibrate", [&](V v) { shrink.calibrate.paths = files(v); }},
            {"bits", [&](V v) { shrink.bits = decimal(v); }},
            {"neurons", [&](V v) { shrink.neurons = decimal(v); }},
            {"smallest", [&](V v) { shrink.smallest = flag(v); }},
            {"max_rise", [&](V v) { shrink.max_rise = decimal(v); }},
            {"decoder", [&](V v) { options.decoder = parse_decoder(text(v)); }}};
  }

  [[nodiscard]] std::vector<Probe> probes(const Yaml& list) const {
    if (!list.is_list()) fail(list, "probes must be a list of {input, output}");
    std::vector<Probe> probes;
    for (const Yaml& item : list.items) {
      Probe& probe = probes.emplace_back();
      read_keys(item, {{"input", [&](const Yaml& v) { probe.input = text(v); }},
                       {"output", [&](const Yaml& v) { probe.output = text(v); }}});
      if (probe.input.empty()) fail(item, "a probe needs an input");
    }
    return probes;
  }

  [[nodiscard]] RegistryModel read_model(const Yaml& name, const Yaml& entry) const {
    if (!is_plain_file_name(name.scalar) || name.scalar.starts_with('.')) {
      fail(name, "a model's name becomes a folder, so it must have no slash and no leading dot");
    }
    RegistryModel model{.name = name.scalar, .options = {}, .probes = {}};
    ExportOptions& options = model.options;
    CheckpointSource& source = options.checkpoint;
    GateOptions& gate = options.gate;
    using V = const Yaml&;
    Readers readers{
        {"checkpoint",
         [&](V v) {
           source.location = names_zip({.location = text(v)}) ? file(v).string() : location(v);
         }},
        {"metadata", [&](V v) { options.metadata = file(v); }},
        {"readme", [&](V v) { options.readme = file(v); }},
        {"test_data", [&](V v) { gate.test_data.paths = files(v); }},
        {"inputs", [&](V v) { gate.test_data.input_paths = files(v); }},
        {"precisions", [&](V v) { options.precisions = precisions(v); }},
        {"probes", [&](V v) { model.probes = probes(v); }},
        {"revision", [&](V v) { source.revision = text(v); }},
        {"subfolder", [&](V v) { source.subfolder = text(v); }},
        {"base", [&](V v) { source.base = location(v); }},
        {"head", [&](V v) { source.head = parse_head(text(v)); }},
        {"start_token", [&](V v) { source.start_token = number(v); }},
        {"input_eos", [&](V v) { source.input_eos = flag(v); }},
        {"prefix", [&](V v) { source.prefix = text(v); }},
        {"assume_bytes", [&](V v) { source.assume_bytes = flag(v); }},
        {"assume_greedy", [&](V v) { source.assume_greedy = flag(v); }},
        {"drop_tensors", [&](V v) { source.drop_tensors = flag(v); }},
        {"any_past_shape", [&](V v) { options.any_past_shape = flag(v); }},
        {"force", [&](V v) { options.force = flag(v); }},
        {"passes", [&](V v) { options.passes = number(v); }},
        {"input_column", [&](V v) { gate.test_data.input_column = text(v); }},
        {"target_column", [&](V v) { gate.test_data.target_column = text(v); }},
        {"target_separator", [&](V v) { gate.test_data.target_separator = text(v); }},
        {"format", [&](V v) { gate.test_data.format = parse_data_format(text(v)); }},
        {"encoding", [&](V v) { gate.test_data.encoding = text(v); }},
        {"separator", [&](V v) { gate.test_data.separator = text(v); }},
        {"header", [&](V v) { gate.test_data.header = flag(v); }},
        {"quotes", [&](V v) { gate.test_data.quotes = flag(v); }},
        {"limit", [&](V v) { gate.limit = number(v); }},
        {"max_len", [&](V v) { gate.max_len = v.scalar == "auto" ? kAutoMaxLen : number(v); }}};
    std::ranges::move(quality_readers(gate), std::back_inserter(readers));
    std::ranges::move(size_readers(options), std::back_inserter(readers));
    read_keys(entry, readers);
    if (source.location.empty() || (options.metadata.empty() && !names_zip(source))) {
      fail(name,
           fmt::format("the model '{}' needs both checkpoint and metadata", excerpt(name.scalar)));
    }
    return model;
  }

  fs::path path_;
};

}  // namespace

std::vector<RegistryModel> read_registry(const fs::path& path) {
  return RegistryReader(path).read();
}

}  // namespace imf
