#include "package/metadata.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include "format/names.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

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

}  // namespace

double cer_delta_limit(Precision precision) {
  constexpr std::array kLimits{0.2, 1.0, 2.0, 3.0};
  return kLimits.at(static_cast<std::size_t>(precision));
}

bool is_model_id(std::string_view text) {
  static const std::regex pattern("[a-z0-9]+(-[a-z0-9]+)*-[0-9]+\\.[0-9]+");
  return text.size() <= kLongestId && std::regex_match(text.begin(), text.end(), pattern);
}

std::optional<Precision> precision_of(const Yaml& metadata) {
  try {
    return parse_precision(metadata["precision"].scalar);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

std::string zip_name(const Yaml& metadata) {
  return fmt::format("{}-{}.zip", metadata["id"].scalar, metadata["precision"].scalar);
}

Yaml read_metadata_file(const fs::path& path) {
  Yaml metadata = read_yaml_map(path);
  tidy(metadata,
       {"format", "id", "task", "source_script", "target", "tokenizer", "decoder", "precision",
        "license", "trained_from"},
       {"opset", "metrics", "parity", "sha256"});
  // What `imf info` prints after the metadata describes that one zip.
  if (metadata.find("members") != nullptr && metadata.find("weights_sha256") != nullptr) {
    metadata.erase("members");
    metadata.erase("weights_sha256");
  }
  if (Yaml* metrics = metadata.find("metrics")) {
    for (Yaml& metric : metrics->items) tidy(metric, {"name", "protocol", "source"}, {"value"});
  }
  return metadata;
}

std::vector<std::string> metadata_faults(const Yaml& metadata) {
  std::vector<std::string> faults;
  Checker check(faults);
  check.one_of(metadata, "format", {kFormatName});
  check.require(is_model_id(metadata["id"].scalar), "id", metadata["id"],
                "lowercase letters and digits in hyphen-joined parts, ending -MAJOR.MINOR, as in "
                "khm-latn-1.0");
  check.one_of(metadata, "task", {"g2p", "diacritization", "translit"});
  for (const char* key : {"source_script", "target", "trained_from"}) check.text(metadata, key);
  check.one_of(metadata, "tokenizer", {kTokenizerName});
  const Yaml& opset = metadata["opset"];
  check.require(is_digits(opset.scalar) && opset.number() >= 7 && opset.number() <= kOpset, "opset",
                opset, "from 7 to 14");
  check.one_of(metadata, "decoder", {"kv", "plain"});
  check.one_of(metadata, "precision", {"fp32", "fp16", "int8", "int4"});
  const Yaml& license = metadata["license"];
  check.require(license.is_null() || license.reads_as_text(), "license", license, "text");
  check_metrics(metadata["metrics"], check);
  if (const Yaml& parity = metadata["parity"]; !parity.is_null()) {
    check.require(is_digits(parity["samples"].scalar), "parity.samples", parity["samples"],
                  "a whole number");
    check.require(parity["cer_delta"].number() >= 0, "parity.cer_delta", parity["cer_delta"],
                  "a number, at least 0");
  }
  return faults;
}

std::vector<std::string> release_faults(const Yaml& metadata) {
  std::vector<std::string> faults;
  if (trim(metadata["license"].scalar).empty()) {
    faults.emplace_back("no license; give one in the metadata or with --license");
  }
  const Yaml& metrics = metadata["metrics"];
  if (metrics.items.empty()) {
    faults.emplace_back("no metrics; list one in the metadata, or export with --test-data");
  }
  for (const Yaml& metric : metrics.items) {
    const std::string& source = metric["source"].scalar;
    if (source.find('#') == std::string::npos || source.ends_with('#')) {
      faults.push_back(
          fmt::format("the source of the metric '{}' has no # anchor; point it at a "
                      "section, as in README.md#results",
                      excerpt(metric["name"].scalar)));
    }
  }
  const Yaml& parity = metadata["parity"];
  if (parity.is_null()) {
    faults.emplace_back("no parity record; run imf parity, or export with --test-data");
    return faults;
  }
  if (parity["samples"].number() < kMinParitySamples) {
    faults.push_back(fmt::format("parity on {} samples, fewer than {}; run imf parity with more",
                                 excerpt(parity["samples"].scalar), kMinParitySamples));
  }
  const std::optional<Precision> precision = precision_of(metadata);
  if (precision && parity["cer_delta"].number() > cer_delta_limit(*precision)) {
    faults.push_back(fmt::format("parity cer_delta {} is over the {} limit of {}; export it again",
                                 parity["cer_delta"].scalar, to_string(*precision),
                                 cer_delta_limit(*precision)));
  }
  return faults;
}

}  // namespace imf
