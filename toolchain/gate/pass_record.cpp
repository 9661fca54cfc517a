#include "gate/pass_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "package/provenance.hpp"

namespace imf {
namespace {

Number passes_of(const Metadata& metadata) {
  const std::optional<int> passes = metadata.pass_count();
  return passes ? Number::integer(*passes) : Number();
}

}  // namespace

Metadata with_parity(Metadata metadata, const ParityResult& result,
                     const GateReference& reference) {
  ParityRecord& parity = metadata.parity ? *metadata.parity : metadata.parity.emplace();
  parity.samples = Number::integer(result.samples);
  parity.cer_delta = Number::decimal(result.cer_delta);
  if (result.gated_score == Score::der) parity.der_delta = Number::decimal(result.der_delta);
  if (metadata.pass_count()) parity.passes = passes_of(metadata);
  parity.measured = graph_digests(metadata);
  parity.reference = reference.graphs;
  parity.reference_precision = reference.rounded ? reference.rounded->precision : std::nullopt;
  return metadata;
}

Metadata with_scores(Metadata metadata, const ParityResult& result,
                     const std::vector<Score>& scores, const GateRun& run) {
  const std::size_t items = result.scores.at(Score::cer).rows;
  const std::string terms = run.data.has_several_answers() || items < result.samples
                                ? ", against the closest of each row's answers"
                                : "";
  std::erase_if(metadata.metrics, is_own_metric);
  for (const auto& [score, value] : result.scores) {
    if (std::ranges::count(scores, score) == 0) continue;
    metadata.metrics.push_back(
        {.name = to_string(score),
         .value = Number::decimal(value.percent),
         .protocol = fmt::format("{}{} test rows; in percent, {}, over {}{}", kOwnProtocol, items,
                                 to_string(value.convention), value.units, terms),
         .source = "README.md#results",
         .measured = graph_digests(metadata),
         .passes = passes_of(metadata)});
  }
  return metadata;
}

}  // namespace imf
