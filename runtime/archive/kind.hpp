// One table for each kind of model: what its zip holds, and what its metadata says.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "imf/common.hpp"

namespace imf {

struct GraphContract {
  const char* member = "";
  bool is_required = true;
  std::vector<std::string> inputs, outputs;
  /// A key and a value for each layer follow: pasts among the inputs, presents among the outputs.
  bool has_cache = false;
  /// Other exporters may store it under any name that ends in .onnx.
  bool has_any_name = false;
};

enum class KeyNeed : std::uint8_t {
  fixed,    ///< Without its one value, the zip does not load.
  valid,    ///< Without it, the zip is not valid.
  release,  ///< Only strict validation asks for it.
  none,
};

struct MetadataKey {
  const char* name = "";
  KeyNeed need = KeyNeed::valid;
  const char* value = "";  ///< What an export writes, unless it is told otherwise.
};

struct ModelKind {
  std::string_view name;

  /// The graphs that runtimes run. The first holds the encoder.
  std::vector<GraphContract> graphs;
  std::vector<const char*> data_members{};  ///< Other members that runtimes read and verify.

  std::vector<MetadataKey> keys;  ///< In the order in which an export writes them.
  const char* digests_key = "";

  /// The options that only other kinds take, as messages name them. Decoding options are listed in
  /// their own table.
  std::vector<std::string_view> foreign_options;

  /// Null for any other member.
  [[nodiscard]] const GraphContract* graph(std::string_view member) const;
  /// The graphs and the data members.
  [[nodiscard]] std::vector<const char*> members() const;
  /// A kind that has classes also has a count of forward passes.
  [[nodiscard]] bool has_classes() const { return !data_members.empty(); }
  /// Null for a key that this kind does not have.
  [[nodiscard]] const MetadataKey* key(std::string_view key_name) const;
  [[nodiscard]] bool takes(std::string_view option) const;
  /// Takes each option with whether it was given. Throws UsageError for a given foreign option.
  void refuse_foreign(const std::string& file,
                      std::initializer_list<std::pair<std::string_view, bool>> options) const;

  /// For the places where each kind has code of its own.
  template <typename T>
  [[nodiscard]] T pick(T for_seq2seq, T for_plane) const;
};

/// IMF v1: an encoder, and a decoder that writes the output byte by byte.
const ModelKind& seq2seq_kind();
/// An encoder that gives each byte of the input one of a few classes, each a cluster of marks.
const ModelKind& plane_kind();
/// Finds a kind by the name that `Model::kind` returns.
const ModelKind& kind_named(std::string_view name);

template <typename T>
T ModelKind::pick(T for_seq2seq, T for_plane) const {
  return this == &plane_kind() ? for_plane : for_seq2seq;
}

}  // namespace imf
