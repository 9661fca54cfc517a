#include "package/metadata_rules.hpp"

#include <algorithm>

#include "api/text_record.hpp"
#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "package/kind_rules.hpp"
#include "serial/yaml_io.hpp"
#include "system/pattern.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

using Names = std::vector<std::string_view>;

// File names must stay within 255 bytes.
constexpr std::size_t kLongestId = 200;

/// Gives known keys their proper case, and makes `text_keys` text for every reader.
void tidy(Yaml& map, const Names& text_keys, const Names& other_keys) {
  for (std::size_t i = 0; i < map.keys.size(); ++i) {
    const std::string lower = ascii_lower(map.keys[i].scalar);
    const bool is_text = std::ranges::count(text_keys, lower) > 0;
    if (!is_text && std::ranges::count(other_keys, lower) == 0) continue;
    if (map.find(lower) == nullptr) map.keys[i].scalar = lower;
    Yaml& value = map.items[i];
    if (is_text && value.is_scalar()) {
      const std::size_t line = value.line;
      value = Yaml::text(value.scalar);
      value.line = line;
    }
  }
}

class Checker {
 public:
  explicit Checker(std::vector<std::string>& faults) : faults_(faults) {}

  void require(bool holds, std::string_view key, const Yaml& value, std::string_view rule) {
    if (holds) return;
    const std::string place = value.line > 0 ? fmt::format("line {}: ", value.line) : "";
    const std::string found = value.is_scalar() ? fmt::format("'{}'", excerpt(value.scalar))
                              : value.is_null() ? "missing"
                                                : "of the wrong form";
    faults_.push_back(fmt::format("{}{} is {}; it must be {}", place, key, found, rule));
  }

  void one_of(const Yaml& map, std::string_view key, const Names& choices) {
    require(std::ranges::count(choices, map[key].scalar) > 0, key, map[key],
            fmt::format("{}{}", choices.size() > 1 ? "one of " : "", fmt::join(choices, ", ")));
  }

  void text(const Yaml& map, std::string_view key, const std::string& prefix = "") {
    const Yaml& value = map[key];
    require(value.reads_as_text() && !trim(value.scalar).empty(), prefix + std::string(key), value,
            value.is_scalar() && !value.reads_as_text() ? "text, so quote it" : "text");
  }

 private:
  std::vector<std::string>& faults_;
};

void check_metrics(const Yaml& metrics, Checker& check) {
  check.require(metrics.is_null() || metrics.is_list(), "metrics", metrics, "a list");
  for (std::size_t i = 0; metrics.is_list() && i < metrics.items.size(); ++i) {
    const Yaml& metric = metrics.items[i];
    const std::string prefix = fmt::format("metrics[{}].", i);
    for (const char* key : {"name", "protocol", "source"}) check.text(metric, key, prefix);
    check.require(metric["value"].number().has_value(), prefix + "value", metric["value"],
                  "a number");
  }
}

void check_key(const MetadataKey& key, const Metadata& parsed, const Yaml& metadata,
               Checker& check) {
  const std::string_view name = key.name;
  const Yaml& value = metadata[name];
  if (key.need == KeyNeed::fixed) return check.one_of(metadata, name, {key.value});
  if (name == "task") return check.one_of(metadata, name, {"g2p", "diacritization", "translit"});
  if (name == "decoder") return check.one_of(metadata, name, {"kv", "plain"});
  if (name == "precision") return check.one_of(metadata, name, precision_names());
  if (name == "license")
    return check.require(value.is_null() || value.reads_as_text(), name, value, "text");
  if (name == "id") {
    return check.require(is_model_id(parsed.id), name, value,
                         "lowercase letters and digits in hyphen-joined parts, ending "
                         "-MAJOR.MINOR, as in khm-latn-1.0");
  }
  if (name == "opset") {
    return check.require(is_digits(value.scalar) && value.number() >= 7 && value.number() <= kOpset,
                         name, value, "from 7 to 14");
  }
  if (name == kPassesKey) {
    return check.require(parsed.pass_count().has_value(), name, value,
                         fmt::format("a whole number from 1 to {}", kMostPasses));
  }
  check.text(metadata, name);
}

}  // namespace

bool is_model_id(std::string_view text) {
  static const Pattern pattern("[a-z0-9]+(-[a-z0-9]+)*-[0-9]+\\.[0-9]+");
  return text.size() <= kLongestId && pattern.matches(text);
}

Yaml read_metadata_file(const fs::path& path) { return tidied_metadata(read_yaml_map(path)); }

Yaml tidied_metadata(Yaml metadata) {
  tidy(metadata,
       {"format", "id", "task", "source_script", "target", "tokenizer", "decoder", "precision",
        "license", "trained_from"},
       {"kind", "opset", kPassesKey, "metrics", "parity", kDigestsKey, kTextKey});
  // `imf info` prints these keys after the metadata, and they describe only the zip that it read.
  if (metadata.find("members") != nullptr && metadata.find("weights_sha256") != nullptr) {
    metadata.erase("members");
    metadata.erase("weights_sha256");
  }
  if (Yaml* metrics = metadata.find("metrics")) {
    for (Yaml& metric : metrics->items) tidy(metric, {"name", "protocol", "source"}, {"value"});
  }
  return metadata;
}

std::vector<std::string> metadata_faults(const Metadata& parsed) {
  // The checks run on the YAML as it is written, so that faults can be reported by line.
  const Yaml metadata = to_yaml(parsed);
  std::vector<std::string> faults;
  Checker check(faults);
  for (const MetadataKey& key : parsed.kind->keys) {
    if (key.need <= KeyNeed::valid || metadata.has(key.name))
      check_key(key, parsed, metadata, check);
  }
  if (lacks_kind(parsed)) faults.emplace_back(kKindHint);
  const TextRecord text = read_text_record(parsed.text);
  for (const auto* found : {&text.faults, &text.unknown_keys})
    faults.insert(faults.end(), found->begin(), found->end());
  check_metrics(metadata["metrics"], check);
  if (const Yaml& parity = metadata["parity"]; !parity.is_null()) {
    check.require(is_digits(parity["samples"].scalar), "parity.samples", parity["samples"],
                  "a whole number");
    const std::string key = rules_of(*parsed.kind).delta_name();
    const bool has_sign = rules_of(*parsed.kind).rise_limit.has_value();
    check.require(has_sign ? parity[key].number().has_value() : parity[key].number() >= 0,
                  "parity." + key, parity[key], has_sign ? "a number" : "a number, at least 0");
  }
  return faults;
}

std::vector<std::string> release_faults(const Metadata& metadata) {
  const ModelKind& kind = *metadata.kind;
  std::vector<std::string> faults;
  for (const MetadataKey& key : kind.keys) {
    if (key.need == KeyNeed::release && metadata.as_read[key.name].is_null())
      faults.push_back(fmt::format("no {0}; give one in the metadata or with `{0}`", key.name));
  }
  for (const auto& [key, field] : kGuessedKeys) {
    if (!metadata.is_guess(key)) continue;
    faults.push_back(fmt::format(
        "{0} is a guess, '{1}'{2}; let the gate's test data settle it, or give it to the export in "
        "the metadata or with `{0}`",
        key, metadata.*field,
        field == &Metadata::source_script ? ", so words of other scripts can reach the model too"
                                          : ""));
  }
  if (trim(metadata.license).empty()) {
    faults.emplace_back("no license; give one in the metadata or with `license`");
  }
  if (metadata.metrics.empty()) {
    faults.emplace_back("no metrics; list one in the metadata, or export with `test_data`");
  }
  for (const Metric& metric : metadata.metrics) {
    const std::string& source = metric.source;
    if (source.find('#') == std::string::npos || source.ends_with('#')) {
      faults.push_back(
          fmt::format("the source of the metric '{}' has no # anchor; point it at a "
                      "section, as in README.md#results",
                      excerpt(metric.name)));
    }
  }
  if (!metadata.parity) {
    faults.emplace_back("no parity record; run imf parity, or export with `test_data`");
    return faults;
  }
  const ParityRecord& parity = *metadata.parity;
  if (parity.samples.value() < kMinParitySamples) {
    faults.push_back(fmt::format("parity on {} samples, fewer than {}; run imf parity with more",
                                 excerpt(parity.samples.text), kMinParitySamples));
  }
  const std::optional<Precision> precision = metadata.precision;
  const Number& delta =
      rules_of(kind).gated_score == Score::der ? parity.der_delta : parity.cer_delta;
  if (precision && delta.value() > rules_of(kind).delta_limit(*precision)) {
    faults.push_back(fmt::format("parity {} {} is over the {} limit of {}; export it again",
                                 rules_of(kind).delta_name(), delta.text, to_string(*precision),
                                 rules_of(kind).delta_limit(*precision)));
  }
  return faults;
}

}  // namespace imf
