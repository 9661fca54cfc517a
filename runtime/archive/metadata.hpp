// metadata.yaml as typed values. Reading never fails: package/metadata_rules.hpp finds the faults.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "archive/kind.hpp"
#include "archive/yaml.hpp"
#include "imf/model.hpp"
#include "t5/added_tokens.hpp"

namespace imf {

inline constexpr const char* kExportKey = "imf_export";
/// In a parity record, a metric or a margins file: the digests of the graphs that were measured.
inline constexpr const char* kMeasuredKey = "graphs_sha256";

/// A number as the zip's author spelled it.
struct Number {
  std::string text;
  bool is_quoted = false;

  static Number integer(std::uint64_t value) { return {Yaml::integer(value).scalar}; }
  static Number decimal(double value) { return {Yaml::decimal(value).scalar}; }
  /// Empty if the text is no number.
  [[nodiscard]] std::optional<double> value() const { return Yaml{.scalar = text}.number(); }
  bool operator==(const Number&) const = default;
};

/// The SHA-256 of members, in the order in which they are written.
struct Digests {
  struct Entry {
    std::string member;
    std::optional<std::string> sha256;
    bool is_quoted = true;
    bool operator==(const Entry&) const = default;
  };
  std::vector<Entry> entries;

  std::optional<std::string> operator[](std::string_view member) const;
  bool operator==(const Digests&) const = default;
};

// In each of these, `as_read` carries unknown keys, and the order and spelling of the known ones,
// through a rewrite. Only `to_yaml` looks at it.

struct Metric {
  std::string name;
  Number value;
  std::string protocol, source;
  std::optional<Digests> measured{};
  Number passes{};  ///< How many forward passes a plane model was measured with.
  Yaml as_read{};
  bool operator==(const Metric&) const = default;
};

struct ParityRecord {
  Number samples, cer_delta, der_delta, passes;
  std::optional<Digests> measured;
  std::optional<Digests> reference;  ///< The graphs of a zip that stood in for the checkpoint.
  /// The precision that the weights of that zip had been rounded to. Empty if they were not
  /// rounded.
  std::optional<Precision> reference_precision;
  Yaml as_read;
  bool operator==(const ParityRecord&) const = default;
};

/// A zip in fp16 or int8 that an export read in place of the checkpoint.
struct RoundedSource {
  std::optional<Precision> precision;
  Digests sha256;
  Yaml as_read{};
  bool operator==(const RoundedSource&) const = default;
};

/// What imf's export wrote, which outlasts edits of the graphs.
struct ExportRecord {
  std::optional<std::string> prefix;
  std::vector<AddedToken> added_tokens;
  std::vector<std::string> guessed;  ///< The keys of kGuessedKeys that the user did not give.
  std::optional<RoundedSource> rounded_source;
  Yaml recipe;  ///< How it was calibrated and shrunk, as package/recipe.hpp reads it.
  Digests sha256;
  Yaml as_read;
  bool operator==(const ExportRecord&) const = default;
};

/// A value that is absent, or of the wrong form, is empty.
struct Metadata {
  const ModelKind* kind = &seq2seq_kind();
  std::string format, id, task, source_script, target, license, trained_from, tokenizer;
  std::optional<Decoder> decoder;
  Number opset;
  std::optional<Precision> precision;
  std::optional<ExportRecord> exported;
  Number passes;
  Yaml text, text_learned;  ///< api/text_record.hpp reads these.
  Digests sha256;
  std::string digests_key = kind->digests_key;  ///< Which key holds `sha256`.
  std::vector<Metric> metrics;
  std::optional<ParityRecord> parity;
  Yaml as_read;

  /// The zip's name for a member of its kind. Any other name is returned as it is.
  [[nodiscard]] std::string stored_name(const std::string& member) const;
  /// The digest that the metadata records for one of the kind's members.
  [[nodiscard]] std::optional<std::string> digest_of(const std::string& member) const {
    return sha256[stored_name(member)];
  }
  /// Creates the record if there is none.
  ExportRecord& export_record() { return exported ? *exported : exported.emplace(); }
  [[nodiscard]] std::vector<AddedToken> added_tokens() const {
    return exported ? exported->added_tokens : std::vector<AddedToken>();
  }
  [[nodiscard]] std::optional<RoundedSource> rounded_source() const {
    return exported ? exported->rounded_source : std::nullopt;
  }
  /// Whether the export guessed this key, and it still has that value.
  [[nodiscard]] bool is_guess(std::string_view key) const;
  /// Empty if the model's kind has no pass count, or `passes` is out of range.
  [[nodiscard]] std::optional<int> pass_count() const;
};

Metadata parse_metadata(const Yaml& yaml);
/// The document that was parsed, with each value that has been changed since. New keys come last.
Yaml to_yaml(const Metadata& metadata);
/// The same metadata, with its digests under this key.
Metadata with_digests_key(const Metadata& metadata, const std::string& key);

/// The keys that an export guesses if nobody gives them, and that test data can settle.
inline constexpr std::array<std::pair<const char*, std::string Metadata::*>, 3> kGuessedKeys{
    {{"task", &Metadata::task},
     {"source_script", &Metadata::source_script},
     {"target", &Metadata::target}}};

/// Whether the metadata counts as IMF v1 only because it names no other kind.
bool lacks_kind(const Metadata& metadata);
inline constexpr const char* kKindHint =
    "a plane model needs 'kind: plane', in place of the keys of IMF v1";

/// Whether this member's digest differs from the one in the export's record.
bool was_edited(const Metadata& metadata, const std::string& member);

/// `<id>-<precision>.zip`.
std::string zip_name(const Metadata& metadata);
/// The key that only this zip has in an index: the id, followed by any precision but fp32.
std::string index_key(const std::string& id, Precision precision);

}  // namespace imf
