#include "engine/native/recognize.hpp"

#include "format/names.hpp"
#include "format/precision.hpp"
#include "format/tokens.hpp"
#include "package/graph_record.hpp"
#include "package/provenance.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"

namespace imf::native {

std::variant<KnownModel, std::string> recognize(const Package& package) {
  const Metadata& metadata = package.metadata();
  if (!metadata.exported) return "it has no record of an export by this release of imf";
  std::optional<GraphRecord> first;
  for (const GraphContract& graph : metadata.kind->graphs) {
    const ZipEntry* entry = package.member(graph.member);
    if (entry == nullptr) continue;
    if (!metadata.exported->sha256[graph.member] || was_edited(metadata, graph.member))
      return fmt::format("its {} is not as imf exported it", graph.member);
    Meter meter;
    const GraphRecord record = read_graph_record(package.zip(), *entry, meter);
    if (record.layout != std::to_string(kLayoutRevision))
      return fmt::format("its {} has a layout that this release does not know", graph.member);
    if (!first) first = record;
    if (record.config != first->config || record.weights_sha256 != first->weights_sha256)
      return "its graphs come from different exports";
  }
  if (!first) return "it has no graphs";
  const Json record = Json::parse(first->config, nullptr, /*allow_exceptions=*/false);
  const std::optional<Config> config = config_from_record(record);
  const std::optional<Precision> precision = find_precision(text_member(record, "precision"));
  if (!config || !precision || config->vocab_size < kByteVocabulary ||
      (config->num_classes > 0) != metadata.kind->has_classes())
    return "its graphs' record of their config cannot be read";
  return KnownModel{.config = *config, .precision = *precision};
}

}  // namespace imf::native
