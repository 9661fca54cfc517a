#include "export/export_metadata.hpp"

#include <algorithm>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "hub/folder.hpp"
#include "package/kind_rules.hpp"
#include "package/metadata_rules.hpp"
#include "package/provenance.hpp"
#include "source/open.hpp"
#include "system/paths.hpp"
#include "t5/tokens.hpp"
#include "unicode/utf8.hpp"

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

/// A metric that its owner has renamed is taken to be the kind's gated score.
Score score_named(const std::string& name, const ModelKind& kind) {
  const auto* found =
      std::ranges::find(kScores, name, [](Score score) { return to_string(score); });
  return found == kScores.end() ? rules_of(kind).gated_score : *found;
}

Yaml overlaid(Yaml below, const Yaml& above) {
  for (std::size_t i = 0; i < above.keys.size(); ++i)
    below.set(above.keys[i].scalar, above.items[i]);
  return below;
}

using Fallbacks = std::vector<std::pair<std::string, std::string>>;

/// Returns every key of the kind, as the options give it, or else by default.
Yaml keys_of_options(const ModelKind& kind, const Fallbacks& fallbacks,
                     const ExportOptions& options) {
  Yaml yaml = Yaml::map();
  for (const auto& [key, need, value] : kind.keys)
    yaml.set(key, is_digits(value) ? Yaml::integer(std::stoul(value)) : Yaml::text(value));
  for (const auto& [key, fallback] : fallbacks) yaml.set(key, Yaml::text(fallback));
  if (options.passes) {
    if (*options.passes < 1 || *options.passes > kMostPasses)
      throw UsageError(fmt::format("`passes` must be from 1 to {}", kMostPasses));
    yaml.set(kPassesKey, Yaml::integer(*options.passes));
  }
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
  return yaml;
}

/// Whether the key says how to run the other kind's zips, and so would mislead in a zip of this
/// kind.
bool is_of_other_kind(const ModelKind& kind, std::string_view key) {
  return kind.key(key) == nullptr && seq2seq_kind().key(key) != nullptr;
}

void add_given_keys(const Yaml& given, const ExportOptions& options, const ModelKind& kind,
                    Yaml& yaml) {
  for (std::size_t i = 0; i < given.keys.size(); ++i) {
    const std::string& key = given.keys[i].scalar;
    // These keys describe the graphs, so what the file says of an earlier export does not carry
    // over.
    const bool is_derived = key == "opset" || key == "precision" || key == "parity" ||
                            key == kDigestsKey || key == kind.digests_key || key == kExportKey;
    const bool is_overridden =
        options.fields.contains(key) || (key == kPassesKey && options.passes);
    if (is_derived || is_overridden || is_of_other_kind(kind, key)) continue;
    if (Yaml* known = yaml.find(key)) {
      if (!given.items[i].is_null()) *known = given.items[i];
    } else {
      yaml.keys.push_back(given.keys[i]);
      yaml.items.push_back(given.items[i]);
    }
  }
}

}  // namespace

ExportMetadata::ExportMetadata(const ExportOptions& options, const OldZip* old, bool is_rounded)
    : origin(options.metadata) {
  Yaml given = options.metadata.empty() ? Yaml::map() : read_metadata_file(options.metadata);
  if (old != nullptr) {
    given = overlaid(old->given_keys(is_rounded), given);
    origin +=
        fmt::format("{}{}: {}", origin.empty() ? "" : ", over ", old->name(), kMetadataMember);
  }
  const std::string name = model_name(options.checkpoint.location);
  const ModelKind& kind = old != nullptr ? *old->metadata().kind : kind_of(options.checkpoint);
  const auto usual = [&](const char* key) { return std::pair{key, kind.key(key)->value}; };
  const Fallbacks fallbacks{
      {"id", default_id(name)}, usual("task"),
      usual("source_script"),   usual("target"),
      usual("license"),         {"trained_from", name.empty() ? "unknown" : name}};

  // The keys are merged as they are written, so that each fault has its line.
  Yaml yaml = keys_of_options(kind, fallbacks, options);
  add_given_keys(given, options, kind, yaml);
  shared = parse_metadata(yaml);
  if (shared.kind != &kind) {
    refuse(origin, "says 'kind: {}', but {} is a {} model; remove that key",
           excerpt(yaml["kind"].scalar), options.checkpoint.location, kind.name);
  }
  if (const std::vector<std::string> faults = metadata_faults(shared); !faults.empty()) {
    refuse(origin, "{}{}", fmt::join(faults, "\n  "),
           old != nullptr ? "\n  override such keys with `metadata`" : "");
  }
  if (options.decoder != Decoder::automatic && kind.takes("decoder"))
    shared.decoder = options.decoder;
  for (const Metric& metric : shared.metrics) {
    if (is_own_metric(metric)) dropped_scores.push_back(score_named(metric.name, kind));
  }
  std::erase_if(shared.metrics, is_own_metric);
  if (!options.checkpoint.prefix.empty()) {
    check_prefix(options.checkpoint.prefix);
    shared.export_record().prefix = options.checkpoint.prefix;
  } else if (old != nullptr && old->metadata().exported && old->metadata().exported->prefix) {
    shared.export_record().prefix = old->metadata().exported->prefix;
  }
  for (const auto& [key, fallback] : fallbacks) {
    if (options.fields.contains(key) || !given[key].is_null() || fallback.empty()) continue;
    if (key == "id" || key == "trained_from") {
      guess_notes.push_back(fmt::format(
          "{0} is a guess, '{1}'; give it in the metadata or with `{0}`", key, fallback));
    } else {
      shared.export_record().guessed.push_back(key);
    }
  }
  if (old != nullptr && !old->metadata().added_tokens().empty())
    shared.export_record().added_tokens = old->metadata().added_tokens();
}

Metadata ExportMetadata::for_precision(Precision precision) const {
  Metadata metadata = shared;
  metadata.precision = precision;
  return metadata;
}

}  // namespace imf
