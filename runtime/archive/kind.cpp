#include "archive/kind.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive/names.hpp"
#include "imf/options.hpp"

namespace imf {

const ModelKind& seq2seq_kind() {
  using enum KeyNeed;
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
                  .has_cache = true}},
      // Zyyy is ISO 15924's code for an undetermined script.
      .keys = {{"format", fixed, kFormatName},
               {"id"},
               {"task", valid, "translit"},
               {"source_script", valid, "Zyyy"},
               {"target", valid, "Zyyy"},
               {"license", none},
               {"trained_from"},
               {"tokenizer", fixed, kTokenizerName},
               {"decoder", valid, "kv"},
               {"opset", valid, "14"},
               {"precision", valid, "fp32"}},
      .digests_key = kDigestsKey,
      .foreign_options = {"passes"}};
  return kind;
}

const ModelKind& plane_kind() {
  using enum KeyNeed;
  static const ModelKind kind{.name = "plane",
                              .graphs = {{.member = kPlaneMember,
                                          .inputs = {kIdsInput, kPlanesInput},
                                          .outputs = {kClassLogitsOutput},
                                          .has_any_name = true}},
                              .data_members = {kClassesMember},
                              .keys = {{"id"},
                                       {"kind", fixed, "plane"},
                                       {"task", release, "diacritization"},
                                       {"source_script", release, "Zyyy"},
                                       {"target", release, "Zyyy"},
                                       {"license", none},
                                       {"trained_from", release},
                                       {"precision", valid, "fp32"},
                                       {kPassesKey, none, "2"}},
                              .digests_key = "members",
                              .foreign_options = {"any_past_shape", "assume_bytes", "assume_greedy",
                                                  "decoder", "head", "input_eos", "start_token"}};
  return kind;
}

const ModelKind& kind_named(std::string_view name) {
  return name == plane_kind().name ? plane_kind() : seq2seq_kind();
}

const GraphContract* ModelKind::graph(std::string_view member) const {
  const auto found = std::ranges::find_if(graphs, [&](const GraphContract& graph) {
    return graph.member == member || (graph.has_any_name && member.ends_with(".onnx"));
  });
  return found == graphs.end() ? nullptr : &*found;
}

std::vector<const char*> ModelKind::members() const {
  std::vector<const char*> all(graphs.size());
  std::ranges::transform(graphs, all.begin(), &GraphContract::member);
  all.insert(all.end(), data_members.begin(), data_members.end());
  return all;
}

const MetadataKey* ModelKind::key(std::string_view key_name) const {
  const auto found = std::ranges::find(keys, key_name, &MetadataKey::name);
  return found == keys.end() ? nullptr : &*found;
}

bool ModelKind::takes(std::string_view option) const {
  option = option.substr(0, option.find('='));
  if (const DecodingOption* decoding = find_decoding_option(option))
    return decoding->only_for.empty() || decoding->only_for == name;
  return std::ranges::count(foreign_options, option) == 0;
}

void ModelKind::refuse_foreign(
    const std::string& file,
    std::initializer_list<std::pair<std::string_view, bool>> options) const {
  for (const auto& [option, is_given] : options) {
    if (!is_given || takes(option)) continue;
    throw UsageError(file, fmt::format("is a {} model, for which `{}` has no meaning; leave it out",
                                       name, option));
  }
}

}  // namespace imf
