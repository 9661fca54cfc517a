#include "gate/gate_reference.hpp"

#include "engine/onnx/onnx_engine.hpp"
#include "package/graph_record.hpp"
#include "package/provenance.hpp"
#include "reference/reference.hpp"
#include "support/errors.hpp"

namespace imf {

GateReference reference_of(const WeightSource& weights, const std::string& digest) {
  return {.name = weights.name(),
          .role = "checkpoint",
          .identity = digest,
          .weights_digest = digest,
          .prefix = weights.config().prefix,
          .weights = &weights,
          .load = [&weights](int threads, const Progress& progress) {
            std::shared_ptr<const Engine> engine = load_reference(weights, threads, progress);
            weights.require_unchanged();
            return engine;
          }};
}

GateReference reference_of(const Package& package, const Progress& progress) {
  if (package.metadata().precision != Precision::fp32) {
    refuse(package.zip().name(),
           "is not an fp32 zip, so agreeing with it proves nothing of the model; give `reference` "
           "the fp32 zip");
  }
  // Stored shares name these digests, and may be all that is read of the zip.
  Meter meter(progress, "checking the reference", total_size(package.graphs()));
  for (const ZipEntry& graph : package.graphs()) package.verify_graph(graph, meter);
  const GraphRecord record = read_encoder_record(package, progress);
  return {.name = package.zip().name(),
          .role = "reference zip",
          .identity = identity_of_graphs(package.metadata()),
          .weights_digest = record.weights_sha256,
          .prefix = record.prefix,
          .graphs = graph_digests(package.metadata()),
          .load = [&package](int threads, const Progress& progress) {
            return load_onnx_engine(package, {.threads = threads, .progress = progress});
          }};
}

}  // namespace imf
