#include "gate/gate_reference.hpp"

#include "archive/graph_record.hpp"
#include "base/errors.hpp"
#include "onnx/onnx_engine.hpp"
#include "package/package.hpp"
#include "package/provenance.hpp"
#include "package/recipe.hpp"
#include "recover/zip_weights.hpp"
#include "reference/reference.hpp"
#include "source/open.hpp"

namespace imf {

GateReference reference_of(const WeightSource& weights, const Survey& survey,
                           std::optional<int> passes) {
  const auto* zip = dynamic_cast<const ZipWeights*>(&weights);
  return {.name = weights.name(),
          .role = zip != nullptr ? "reference zip" : "checkpoint",
          .identity = survey.computed_digest + (passes ? classes_json(weights.classes()) : ""),
          .weights_digest = survey.digest,
          .prefix = weights.config().prefix,
          .weights = &weights,
          .graphs = zip != nullptr ? std::optional(zip->graph_digests()) : std::nullopt,
          .rounded = zip != nullptr ? zip->rounded_source() : std::nullopt,
          .load =
              [&weights](int threads, const Progress& progress) {
                std::shared_ptr<const Engine> engine = load_reference(weights, threads, progress);
                weights.require_unchanged();
                return engine;
              },
          .kind = &kind_of(weights),
          .classes = weights.classes(),
          .passes = passes.value_or(0)};
}

GateReference reference_of(const Package& package, std::optional<int> passes,
                           const Progress& progress) {
  if (package.metadata().precision != Precision::fp32) {
    refuse(package.zip().name(),
           "is not an fp32 zip, so agreeing with it proves nothing of the model; give `reference` "
           "the fp32 zip, or if there is none, give this one to `checkpoint`");
  }
  if (is_pruned(package.metadata())) {
    refuse(package.zip().name(),
           "has lost some of its neurons, so agreeing with it proves nothing of the model; give "
           "`checkpoint` what it was exported from");
  }
  // Stored shards name these digests, and if they cover every row, the graphs are never loaded.
  package.verify_graphs(progress, "checking the reference");
  const GraphRecord record = read_encoder_record(package, progress);
  const ModelKind& kind = *package.metadata().kind;
  return {.name = package.zip().name(),
          .role = "reference zip",
          .identity = identity_of_graphs(package.metadata()),
          .weights_digest = record.weights_sha256,
          .prefix = record.prefix,
          .graphs = graph_digests(package.metadata()),
          .rounded = package.metadata().rounded_source(),
          .load =
              [&package](int threads, const Progress& progress) {
                return load_onnx_engine(package, {.threads = threads, .progress = progress});
              },
          .kind = &kind,
          .classes = kind.has_classes() ? package.classes() : Classes(),
          .passes = passes.value_or(0)};
}

}  // namespace imf
