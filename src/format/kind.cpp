#include "format/kind.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "format/names.hpp"
#include "format/precision.hpp"
#include "imf/options.hpp"

namespace imf {

const ModelKind& seq2seq_kind() {
  using enum KeyNeed;
  static const ModelKind kind{
      .name = "seq2seq",
      .description = "A byte-level model in the IMF v1 format.",
      .usage = R"(    from secryst import Model
    print(Model.load("{0}").translate("your text"))

In any other ONNX Runtime program: byte `b` of the UTF-8 text is id `b + 3`, and the input ends
with id 1. Decode greedily from id 0 until id 1.
)",
      .graphs = {{.member = kEncoderMember, .inputs = {kIdsInput}, .outputs = {kEncoderOutput}},
                 {.member = kPlainDecoderMember,
                  .inputs = {kIdsInput, kSourceInput},
                  .outputs = {kLogitsOutput}},
                 {.member = kKvDecoderMember,
                  .is_required = false,
                  .inputs = {kIdsInput, kSourceInput},
                  .outputs = {kLogitsOutput},
                  .has_cache = true}},
      .newest_opset = kOpset,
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
  static const ModelKind kind{
      .name = "plane",
      .description = "A plane model: a byte-level encoder that gives each character its marks.",
      .usage = R"(    from secryst.plane import PlaneModel
    print(PlaneModel.from_zip(open("{0}", "rb").read()).translate("your text"))

In any other ONNX Runtime program: byte `b` of the UTF-8 text is id `b + 3`, with no end token.
Every plane id starts as the number of entries in `classes.json`. Run the graph `k_passes` times,
feeding back its best classes, and write each character with the commonest class of its bytes.
)",
      .graphs = {{.member = kPlaneMember,
                  .inputs = {kIdsInput, kPlanesInput},
                  .outputs = {kClassLogitsOutput},
                  .has_any_name = true}},
      .data_members = {kClassesMember},
      .needs_readme = false,
      .newest_opset = 17,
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
      .is_named_in_index = true,
      .gated_score = Score::der,
      .rise_limit = 0.25,
      .window = 1400,
      .foreign_options = {"any_past_shape", "assume_bytes", "assume_greedy", "decoder", "head",
                          "input_eos", "start_token"}};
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

std::string ModelKind::delta_name() const {
  return gated_score == Score::der ? "der_delta" : "cer_delta";
}

double ModelKind::delta_limit(Precision precision) const {
  return rise_limit.value_or(traits_of(precision).cer_delta_limit);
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
