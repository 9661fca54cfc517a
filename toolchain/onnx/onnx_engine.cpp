#include "onnx/onnx_engine.hpp"

#include <algorithm>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/platform.hpp"
#include "onnx/batching_engine.hpp"
#include "onnx/onnx_classifier.hpp"
#include "package/logit_scale.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

bool wants_kv(const Package& package, Decoder choice) {
  const bool has_kv = package.zip().find(kKvDecoderMember) != nullptr;
  if (choice == Decoder::kv && !has_kv) {
    refuse(package.zip().name(), "has no decoder-kv.onnx; run it with `decoder=plain`");
  }
  if (choice != Decoder::automatic) return choice == Decoder::kv;
  return package.runs_kv();
}

/// The bytes of the wanted graphs, in that order. The others are only verified.
std::vector<std::string> read_graphs(const Package& package, const std::vector<std::string>& wanted,
                                     int threads, Meter& meter) {
  const std::vector<ZipEntry> graphs = package.graphs();
  std::vector<std::string> bytes(wanted.size());
  parallel_for(graphs.size(), threads, meter, [&](std::size_t i) {
    const auto slot = std::ranges::find(wanted, graphs[i].name);
    if (slot == wanted.end()) return package.verify_graph(graphs[i], meter);
    bytes[slot - wanted.begin()] = package.read_graph(graphs[i], meter);
  });
  return bytes;
}

OnnxEngines load_engines(const Package& package, const ModelOptions& options, bool with_plain) {
  std::vector<std::string> wanted{kEncoderMember};
  if (wants_kv(package, options.decoder)) wanted.emplace_back(kKvDecoderMember);
  if (wanted.size() == 1 || with_plain) wanted.emplace_back(kPlainDecoderMember);
  Meter meter(options.progress, "loading", total_size(package.graphs()));
  std::vector<std::string> bytes = read_graphs(package, wanted, options.threads, meter);

  bool can_batch =
      traits_of(package.metadata().precision.value_or(Precision::fp32)).batches_exactly;
  std::optional<float> correction;
  std::shared_ptr<const EncoderGraph> encoder;
  std::vector<DecoderGraph> decoders;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    Session session(package.zip().name() + ": " + wanted[i], bytes[i],
                    thread_count(options.threads));
    if (i == 1) correction = session.property(kWeightsKey).empty() ? logit_correction(bytes[i]) : 1;
    std::string().swap(bytes[i]);
    trim_heap();  // Loading frees several times the graph's size.
    meter.tick();
    // Other exporters' graphs have no padding mask.
    can_batch &= session.property(kPaddingKey) == kPaddingValue;
    if (i == 0) {
      encoder = std::make_shared<const EncoderGraph>(std::move(session));
    } else {
      decoders.emplace_back(std::move(session));
    }
  }

  OnnxEngines engines;
  for (DecoderGraph& decoder : decoders) {
    engines.plain =
        std::make_shared<const BatchingEngine>(encoder, std::move(decoder), can_batch, correction);
    if (!engines.chosen) engines.chosen = engines.plain;
  }
  return engines;
}

std::shared_ptr<const Engine> load_decoding_engine(const Package& package,
                                                   const ModelOptions& options) {
  return load_engines(package, options, false).chosen;
}

std::shared_ptr<const Engine> load_classifier(const Package& package, const ModelOptions& options) {
  const Classes classes = package.classes();
  const std::string& member = package.encoder().name;
  Meter meter(options.progress, "loading", total_size(package.graphs()));
  auto classifier = std::make_shared<const OnnxClassifier>(Session(
      package.zip().name() + ": " + member,
      read_graphs(package, {member}, options.threads, meter)[0], thread_count(options.threads)));
  trim_heap();
  require_class_count(classes, classifier->class_count(), package.zip().name());
  return classifier;
}

Session session_on(const UnpackedGraph& graph, int threads) {
  std::shared_ptr<const char> file;
  LentWeights weights;
  for (const auto& [name, tensor] : graph.tensors) {
    if (!tensor.small_values.empty()) continue;
    if (!file) file = graph.file.map(graph.file_size, graph.name);
    weights[name] = borrowed_tensor({file.get() + tensor.offset, tensor.bytes},
                                    static_cast<int>(tensor.type), tensor.shape, file);
  }
  return {graph.name, graph.onnx, thread_count(threads), std::move(weights)};
}

}  // namespace

std::shared_ptr<const Engine> load_onnx_engine(const Package& package,
                                               const ModelOptions& options) {
  return package.metadata().kind->pick(load_decoding_engine, load_classifier)(package, options);
}

OnnxEngines load_onnx_engines(const Package& package, const ModelOptions& options) {
  return load_engines(package, options, true);
}

OnnxEngines engines_on_unpacked(const std::vector<UnpackedGraph>& graphs, int threads) {
  if (graphs.size() == 1) {
    const auto classifier = std::make_shared<const OnnxClassifier>(session_on(graphs[0], threads));
    return {classifier, classifier};
  }
  const auto encoder = std::make_shared<const EncoderGraph>(session_on(graphs[0], threads));
  OnnxEngines engines;
  for (const UnpackedGraph& decoder : std::span(graphs).subspan(1)) {
    engines.chosen = std::make_shared<const BatchingEngine>(
        encoder, DecoderGraph(session_on(decoder, threads)), false, std::nullopt);
    if (!engines.plain) engines.plain = engines.chosen;
  }
  return engines;
}

}  // namespace imf
