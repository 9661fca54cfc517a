#include "archive/metadata.hpp"

#include <algorithm>
#include <concepts>

#include "archive/names.hpp"
#include "base/text.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

// The one list of each record's keys, for reading and for writing.

template <typename Visit>
void each_key(const Metric* /*tag*/, const Visit& visit) {
  visit("name", &Metric::name);
  visit("value", &Metric::value);
  visit("protocol", &Metric::protocol);
  visit("source", &Metric::source);
  visit(kMeasuredKey, &Metric::measured);
  visit(kPassesKey, &Metric::passes);
}

template <typename Visit>
void each_key(const ParityRecord* /*tag*/, const Visit& visit) {
  visit("samples", &ParityRecord::samples);
  visit("cer_delta", &ParityRecord::cer_delta);
  visit("der_delta", &ParityRecord::der_delta);
  visit(kPassesKey, &ParityRecord::passes);
  visit(kMeasuredKey, &ParityRecord::measured);
  visit("reference_sha256", &ParityRecord::reference);
  visit("reference_precision", &ParityRecord::reference_precision);
}

template <typename Visit>
void each_key(const RoundedSource* /*tag*/, const Visit& visit) {
  visit("precision", &RoundedSource::precision);
  visit(kMeasuredKey, &RoundedSource::sha256);
}

template <typename Visit>
void each_key(const ExportRecord* /*tag*/, const Visit& visit) {
  visit("prefix", &ExportRecord::prefix);
  visit("added_tokens", &ExportRecord::added_tokens);
  visit("guessed", &ExportRecord::guessed);
  visit("recovered_from", &ExportRecord::rounded_source);
  visit("recipe", &ExportRecord::recipe);
  visit("sha256", &ExportRecord::sha256);
}

template <typename Visit>
void each_key(const Metadata* metadata, const Visit& visit) {
  const auto visit_if_of_kind = [&](const char* key, auto field) {
    if (metadata->kind->key(key) != nullptr) visit(key, field);
  };
  visit_if_of_kind("format", &Metadata::format);
  visit("id", &Metadata::id);
  visit("task", &Metadata::task);
  visit("source_script", &Metadata::source_script);
  visit("target", &Metadata::target);
  visit("license", &Metadata::license);
  visit("trained_from", &Metadata::trained_from);
  visit_if_of_kind("tokenizer", &Metadata::tokenizer);
  visit_if_of_kind("decoder", &Metadata::decoder);
  visit_if_of_kind("opset", &Metadata::opset);
  visit("precision", &Metadata::precision);
  visit_if_of_kind(kPassesKey, &Metadata::passes);
  visit(kTextKey, &Metadata::text);
  visit(kLearnedKey, &Metadata::text_learned);
  visit(kExportKey, &Metadata::exported);
  visit(metadata->digests_key.c_str(), &Metadata::sha256);
  visit("metrics", &Metadata::metrics);
  visit("parity", &Metadata::parity);
}

Yaml scalar_of(const std::string& text, bool is_quoted) {
  return {.kind = is_quoted ? Yaml::Kind::quoted : Yaml::Kind::plain, .scalar = text};
}

/// Reads the kind first, since it decides what the other keys are.
void settle_kind(const Yaml& yaml, Metadata& metadata) {
  // IMF v1 keeps unknown keys, so one of its zips may have a `kind` of any value.
  const bool is_plane =
      yaml["kind"].scalar == plane_kind().name && yaml[kDigestsKey][kPlainDecoderMember].is_null();
  metadata.kind = is_plane ? &plane_kind() : &seq2seq_kind();
  const char* own = metadata.kind->digests_key;
  metadata.digests_key = !yaml[own].is_map() && yaml[kDigestsKey].is_map() ? kDigestsKey : own;
}

template <typename T>
concept Keyed = requires(T record) { record.as_read; };

/// A class, so that the overloads can call each other in any order.
struct Codec {
  static void read(const Yaml& yaml, std::string& text) { text = yaml.scalar; }
  static Yaml write(const std::string& text) { return Yaml::text(text); }

  static void read(const Yaml& yaml, Yaml& copy) { copy = yaml; }
  static Yaml write(const Yaml& yaml) { return yaml; }

  static void read(const Yaml& yaml, std::vector<std::string>& names) {
    for (const Yaml& item : yaml.items) names.push_back(item.scalar);
  }
  static Yaml write(const std::vector<std::string>& names) {
    Yaml yaml = names.empty() ? Yaml() : Yaml::list();
    for (const std::string& name : names) yaml.items.push_back(Yaml::text(name));
    return yaml;
  }

  static void read(const Yaml& yaml, std::vector<AddedToken>& tokens) {
    for (const Yaml& item : yaml.items) {
      const std::string& id = item["id"].scalar;
      if (!is_digits(id) || id.size() > 9) continue;
      tokens.push_back({item["text"].scalar, std::stoi(id), item.has("lstrip"), item.has("rstrip"),
                        item.has("single_word")});
    }
  }
  static Yaml write(const std::vector<AddedToken>& tokens) {
    Yaml yaml = tokens.empty() ? Yaml() : Yaml::list();
    for (const AddedToken& token : tokens) {
      Yaml& item = yaml.items.emplace_back(Yaml::map());
      item.set("text", Yaml::text(token.text));
      item.set("id", Yaml::integer(token.id));
      if (token.lstrip) item.set("lstrip", scalar_of("true", false));
      if (token.rstrip) item.set("rstrip", scalar_of("true", false));
      if (token.single_word) item.set("single_word", scalar_of("true", false));
    }
    return yaml;
  }

  static void read(const Yaml& yaml, Number& number) {
    number = {.text = yaml.scalar, .is_quoted = yaml.kind == Yaml::Kind::quoted};
  }
  static Yaml write(const Number& number) { return scalar_of(number.text, number.is_quoted); }

  static void read(const Yaml& yaml, std::optional<Precision>& precision) {
    precision = find_precision(yaml.scalar);
  }
  static Yaml write(Precision precision) { return Yaml::text(to_string(precision)); }

  static void read(const Yaml& yaml, std::optional<Decoder>& decoder) {
    if (yaml.scalar == "kv") decoder = Decoder::kv;
    if (yaml.scalar == "plain") decoder = Decoder::plain;
  }
  static Yaml write(Decoder decoder) {
    return Yaml::text(decoder == Decoder::plain ? "plain" : "kv");
  }

  static void read(const Yaml& yaml, Digests& digests) {
    for (std::size_t i = 0; i < yaml.keys.size(); ++i) {
      const Yaml& value = yaml.items[i];
      digests.entries.push_back({yaml.keys[i].scalar,
                                 value.is_scalar() ? std::optional(value.scalar) : std::nullopt,
                                 value.kind == Yaml::Kind::quoted});
    }
  }
  static Yaml write(const Digests& digests) {
    Yaml yaml = Yaml::map();
    for (const auto& [member, sha256, is_quoted] : digests.entries) {
      if (sha256) yaml.set(member, scalar_of(*sha256, is_quoted));
    }
    return yaml;
  }

  static void read(const Yaml& yaml, std::vector<Metric>& metrics) {
    for (const Yaml& item : yaml.items) read(item, metrics.emplace_back());
  }
  static Yaml write(const std::vector<Metric>& metrics) {
    Yaml yaml = metrics.empty() ? Yaml() : Yaml::list();
    for (const Metric& metric : metrics) yaml.items.push_back(write(metric));
    return yaml;
  }

  // A malformed parity record is still a claim, so it must be refused and not ignored.
  template <typename T>
  static void read(const Yaml& yaml, std::optional<T>& value) {
    const bool needs_map = std::same_as<T, Digests> || std::same_as<T, ExportRecord>;
    if (needs_map ? yaml.is_map() : !yaml.is_null()) read(yaml, value.emplace());
  }
  template <typename T>
  static Yaml write(const std::optional<T>& value) {
    return value ? write(*value) : Yaml();
  }

  template <Keyed T>
  static void read(const Yaml& yaml, T& record) {
    if constexpr (std::same_as<T, Metadata>) settle_kind(yaml, record);
    each_key(&record, [&](const char* key, auto field) { read(yaml[key], record.*field); });
    record.as_read = yaml;
  }
  template <Keyed T>
  static Yaml write(const T& record) {
    T unchanged;
    read(record.as_read, unchanged);
    Yaml yaml = record.as_read.is_map() ? record.as_read : Yaml::map();
    each_key(&record, [&](const char* key, auto field) {
      if (record.*field != unchanged.*field) put(yaml, key, write(record.*field));
    });
    return yaml;
  }

  static void put(Yaml& map, const char* key, Yaml value) {
    value.is_null() ? map.erase(key) : map.set(key, std::move(value));
  }
};

}  // namespace

std::optional<std::string> Digests::operator[](std::string_view member) const {
  const auto found = std::ranges::find(entries, member, &Entry::member);
  return found == entries.end() ? std::nullopt : found->sha256;
}

std::string Metadata::stored_name(const std::string& member) const {
  const GraphContract* graph = kind->graph(member);
  if (graph == nullptr || graph->member != member || sha256[member]) return member;
  const auto other = std::ranges::find(sha256.entries, graph, [&](const Digests::Entry& entry) {
    return kind->graph(entry.member);
  });
  return other == sha256.entries.end() ? member : other->member;
}

bool Metadata::is_guess(std::string_view key) const {
  const auto entry =
      std::ranges::find_if(kGuessedKeys, [&](const auto& one) { return one.first == key; });
  return entry != kGuessedKeys.end() && exported &&
         std::ranges::count(exported->guessed, key) > 0 &&
         this->*entry->second == kind->key(key)->value;
}

std::optional<int> Metadata::pass_count() const {
  const MetadataKey* key = kind->key(kPassesKey);
  if (key == nullptr) return std::nullopt;
  const Number count = as_read.has(kPassesKey) ? passes : Number{key->value};
  // YAML 1.1 reads a leading zero as octal.
  if (!is_digits(count.text) || count.text.starts_with('0') || count.text.size() > 9 ||
      count.value() > kMostPasses)
    return std::nullopt;
  return std::stoi(count.text);
}

Metadata parse_metadata(const Yaml& yaml) {
  Metadata metadata;
  Codec::read(yaml, metadata);
  return metadata;
}

Yaml to_yaml(const Metadata& metadata) { return Codec::write(metadata); }

Metadata with_digests_key(const Metadata& metadata, const std::string& key) {
  if (key == metadata.digests_key) return metadata;
  Yaml yaml = to_yaml(metadata);
  yaml.erase(key);
  for (Yaml& name : yaml.keys) {
    if (name.scalar == metadata.digests_key) name.scalar = key;
  }
  return parse_metadata(yaml);
}

bool lacks_kind(const Metadata& metadata) {
  return metadata.kind == &seq2seq_kind() && metadata.format.empty() && metadata.tokenizer.empty();
}

bool was_edited(const Metadata& metadata, const std::string& member) {
  const std::optional<std::string> exported =
      metadata.exported ? metadata.exported->sha256[member] : std::nullopt;
  return exported && *exported != metadata.digest_of(member).value_or("");
}

std::string zip_name(const Metadata& metadata) {
  return metadata.id + "-" + (metadata.precision ? to_string(*metadata.precision) : "") + ".zip";
}

std::string index_key(const std::string& id, Precision precision) {
  return precision == Precision::fp32 ? id : id + "-" + to_string(precision);
}

}  // namespace imf
