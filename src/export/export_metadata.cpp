#include "export/export_metadata.hpp"

#include <algorithm>

#include "checkpoint/folder.hpp"
#include "format/metadata_rules.hpp"
#include "format/names.hpp"
#include "format/tokens.hpp"
#include "package/provenance.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

/// The checkpoint's name without the path to it, which has no place in a published zip.
std::string model_name(const std::string& location) {
  if (is_hub_name(location)) return location;
  fs::path path = absolute_path(location).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  const bool is_generic = path.filename().native().starts_with("checkpoint");
  return repair_utf8(is_generic ? (path.parent_path().filename() / path.filename()).native()
                                : path.filename().native());
}

std::string default_id(const std::string& name) {
  std::string id;
  for (const char c : ascii_lower(name.substr(0, 100)) + "-") {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      id += c;
    } else if (!id.empty() && id.back() != '-') {
      id += '-';
    }
  }
  return (id.empty() ? "model-" : id) + "1.0";
}

/// One that its owner has renamed is taken for the CER.
Score score_named(const std::string& name) {
  const auto* found =
      std::ranges::find(kScores, name, [](Score score) { return to_string(score); });
  return found == kScores.end() ? Score::cer : *found;
}

Yaml overlaid(Yaml below, const Yaml& above) {
  for (std::size_t i = 0; i < above.keys.size(); ++i)
    below.set(above.keys[i].scalar, above.items[i]);
  return below;
}

void add_given_keys(const Yaml& given, const ExportOptions& options, Yaml& yaml) {
  for (std::size_t i = 0; i < given.keys.size(); ++i) {
    const std::string& key = given.keys[i].scalar;
    const bool is_derived = key == "opset" || key == "precision" || key == "parity" ||
                            key == "sha256" || key == kExportKey;
    if (is_derived || options.fields.contains(key)) continue;
    if (Yaml* known = yaml.find(key)) {
      if (!given.items[i].is_null()) *known = given.items[i];
    } else {
      yaml.keys.push_back(given.keys[i]);
      yaml.items.push_back(given.items[i]);
    }
  }
}

}  // namespace

ExportMetadata::ExportMetadata(const ExportOptions& options, const OldZip* old)
    : origin(options.metadata) {
  Yaml given = options.metadata.empty() ? Yaml::map() : read_metadata_file(options.metadata);
  if (old != nullptr) {
    given = overlaid(old->given_keys(), given);
    origin +=
        fmt::format("{}{}: {}", origin.empty() ? "" : ", over ", old->name(), kMetadataMember);
  }
  const std::string name = model_name(options.checkpoint.location);
  // Zyyy is ISO 15924's code for an undetermined script.
  const std::vector<std::pair<std::string, std::string>> fallbacks{
      {"id", default_id(name)},  {"task", "translit"},
      {"source_script", "Zyyy"}, {"target", "Zyyy"},
      {"license", ""},           {"trained_from", name.empty() ? "unknown" : name}};

  // The keys are merged as they are written, so that each fault has its line.
  Yaml yaml = Yaml::map();
  yaml.set("format", Yaml::text(kFormatName));
  for (const auto& [key, fallback] : fallbacks) yaml.set(key, Yaml::text(fallback));
  yaml.set("tokenizer", Yaml::text(kTokenizerName));
  yaml.set("decoder", Yaml::text("kv"));
  // These describe the graphs, so what the file says of an earlier export does not carry over.
  yaml.set("opset", Yaml::integer(kOpset));
  yaml.set("precision", Yaml::text("fp32"));
  for (const auto& [key, value] : options.fields) {
    if (std::ranges::count(fallbacks, key, [](const auto& entry) { return entry.first; }) == 0) {
      throw UsageError(fmt::format("'{}' is not a text key of the metadata", excerpt(key)));
    }
    if (!is_utf8(value)) throw UsageError(fmt::format("the {} given is not UTF-8", key));
    yaml.set(key, Yaml::text(value));
  }
  if (const std::vector<std::string> faults = metadata_faults(parse_metadata(yaml));
      !faults.empty())
    throw UsageError(faults[0]);

  add_given_keys(given, options, yaml);
  shared = parse_metadata(yaml);
  if (const std::vector<std::string> faults = metadata_faults(shared); !faults.empty()) {
    refuse(origin, "{}{}", fmt::join(faults, "\n  "),
           old != nullptr ? "\n  override such keys with `metadata`" : "");
  }
  for (const Metric& metric : shared.metrics) {
    if (is_own_metric(metric)) dropped_scores.push_back(score_named(metric.name));
  }
  std::erase_if(shared.metrics, is_own_metric);
  if (!options.checkpoint.prefix.empty()) {
    check_prefix(options.checkpoint.prefix);
    shared.exported.emplace().prefix = options.checkpoint.prefix;
  } else if (old != nullptr && old->metadata().exported && old->metadata().exported->prefix) {
    shared.exported.emplace().prefix = old->metadata().exported->prefix;
  }
  for (auto [key, fallback] : fallbacks) {
    if (options.fields.contains(key) || !given[key].is_null() || fallback.empty()) continue;
    defaults.push_back(
        fmt::format("{0} is a guess, '{1}'; give it in the metadata or with `{0}`", key, fallback));
  }
}

Metadata ExportMetadata::for_precision(Precision precision) const {
  Metadata metadata = shared;
  metadata.precision = precision;
  return metadata;
}

}  // namespace imf
