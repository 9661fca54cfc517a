#include "engine/recognize.hpp"

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "t5/precision.hpp"
#include "t5/tokens.hpp"

namespace imf::native {

std::optional<KnownModel> known_model(const GraphRecord& record) {
  const Json fields = Json::parse(record.config, nullptr, /*allow_exceptions=*/false);
  const std::optional<Config> config = config_from_record(fields);
  const std::optional<Precision> precision = find_precision(text_member(fields, "precision"));
  if (record.layout != std::to_string(kLayoutRevision) || !config || !precision ||
      config->vocab_size < kByteVocabulary)
    return std::nullopt;
  return KnownModel{.config = *config, .precision = *precision};
}

std::string obstacle_in(
    const Metadata& metadata,
    const std::function<std::optional<GraphRecord>(const std::string& member)>& record_of) {
  if (!metadata.exported) return "it has no record of an export by imf 0.2 or later";
  std::optional<GraphRecord> first;
  for (const GraphContract& graph : metadata.kind->graphs) {
    const std::optional<GraphRecord> record = record_of(metadata.stored_name(graph.member));
    if (!record && !graph.is_required) continue;
    if (!record || !metadata.exported->sha256[graph.member] || was_edited(metadata, graph.member))
      return fmt::format("its {} is not as imf exported it", graph.member);
    if (record->layout != std::to_string(kLayoutRevision))
      return fmt::format("its {} has a layout that this release does not know", graph.member);
    if (!first) first = record;
    if (record->config != first->config || record->weights_sha256 != first->weights_sha256)
      return "its graphs come from different exports";
  }
  const std::optional<KnownModel> model = known_model(first.value());
  if (!model || (model->config.num_classes > 0) != metadata.kind->has_classes())
    return "its graphs' record of their config cannot be read";
  return "";
}

}  // namespace imf::native
