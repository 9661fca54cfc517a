#include "format/kind.hpp"

#include <algorithm>

#include "format/names.hpp"

namespace imf {

const GraphContract* ModelKind::graph(std::string_view member) const {
  const auto found = std::ranges::find_if(
      graphs, [&](const GraphContract& graph) { return graph.member == member; });
  return found == graphs.end() ? nullptr : &*found;
}

const ModelKind& seq2seq_kind() {
  static const ModelKind kind{
      .name = "seq2seq",
      .graphs = {{.member = kEncoderMember, .inputs = {kIdsInput}, .outputs = {kEncoderOutput}},
                 {.member = kPlainDecoderMember,
                  .inputs = {kIdsInput, kSourceInput},
                  .outputs = {kLogitsOutput}},
                 {.member = kKvDecoderMember,
                  .is_required = false,
                  .inputs = {kIdsInput, kSourceInput},
                  .outputs = {kLogitsOutput},
                  .has_cache = true}}};
  return kind;
}

const ModelKind& kind_named(std::string_view name) {
  static const ModelKind plane{.name = "plane", .graphs = {}};
  return name == plane.name ? plane : seq2seq_kind();
}

}  // namespace imf
