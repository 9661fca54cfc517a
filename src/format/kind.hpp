// One table for each kind of model: the graphs that its zip holds, and their ports.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace imf {

struct GraphContract {
  const char* member = "";
  bool is_required = true;
  std::vector<std::string> inputs, outputs;
  /// A key and a value for each layer follow: pasts among the inputs, presents among the outputs.
  bool has_cache = false;
};

struct ModelKind {
  std::string_view name;
  /// Those that runtimes run. Empty for a kind that imf knows by name only.
  std::vector<GraphContract> graphs;

  /// Null for any other member.
  [[nodiscard]] const GraphContract* graph(std::string_view member) const;
};

const ModelKind& seq2seq_kind();
/// By the `kind` of an index entry. One that names no other is seq2seq.
const ModelKind& kind_named(std::string_view name);

}  // namespace imf
