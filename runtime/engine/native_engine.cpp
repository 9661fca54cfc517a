#include "engine/native_engine.hpp"

#include <map>

#include "archive/names.hpp"
#include "archive/zip_stream.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"
#include "engine/native_classifier.hpp"
#include "engine/seq2seq_engine.hpp"

namespace imf {

namespace native {
namespace {

const Kernels& chosen_kernels(const NativeOptions& options) {
  if (options.kernels != nullptr) return *options.kernels;
  const std::string wanted = environment("IMF_INSTRUCTION_SET");
  std::vector<std::string_view> names;
  for (const Kernels& kernels : supported_kernels()) names.push_back(kernels.name);
  return supported_kernels()[wanted.empty()
                                 ? 0
                                 : index_of_choice("IMF_INSTRUCTION_SET", wanted, names)];
}

/// What one graph turned out to hold.
struct LoadedGraph {
  GraphRecord record;
  std::optional<Weights> weights{};
  /// This error counts only for an intact zip that imf wrote, which the metadata may show later.
  std::exception_ptr fault{};
};
using LoadedGraphs = std::map<std::string, LoadedGraph>;  // By member.

/// A classifier may be stored under any name, so the caller says whether this member may be one.
LoadedGraph load_graph(GraphInput& input, GraphRecord record,
                       const std::optional<ProtoMessage>& graph, const std::string& member,
                       bool may_classify, const Kernels& kernels) {
  LoadedGraph loaded{.record = std::move(record)};
  const std::optional<KnownModel> model = known_model(loaded.record);
  if (!model || !graph) return loaded;
  // The KV decoder is skipped, since it folds cross-attention and so stores it in pieces.
  const bool classifies = model->config.num_classes > 0;
  const bool is_decoder = !classifies && member == kPlainDecoderMember;
  if (classifies ? !may_classify : !is_decoder && member != kEncoderMember) return loaded;
  try {
    loaded.weights = load_stack(*graph, input.name(), *model,
                                is_decoder ? Stack::decoder : Stack::encoder, kernels);
  } catch (const InputError&) {
    loaded.fault = std::current_exception();
  }
  return loaded;
}

std::optional<ProtoMessage> graph_in(GraphInput& input) {
  while (const std::optional<ProtoField> field = input.model().next()) {
    if (field->is_bytes(onnx_field::kModelGraph)) return field->body;
  }
  return std::nullopt;
}

[[noreturn]] void fail_to_fit(const std::string& zip) {
  throw IoError(zip, "out of memory; free some, or use a zip of a smaller precision");
}

void refuse_obstacle(const std::string& zip, const std::string& obstacle) {
  if (obstacle.empty()) return;
  throw ForeignZipError(
      zip, fmt::format("the native engine cannot run it, since {}; convert it with "
                       "imf export OLD.zip into another folder, or export its checkpoint again",
                       obstacle));
}

Weights take_weights(const Manifest& manifest, LoadedGraphs& graphs, const std::string& member) {
  LoadedGraph& graph = graphs.at(manifest.metadata().stored_name(member));
  if (graph.fault) std::rethrow_exception(graph.fault);
  if (!graph.weights) refuse_obstacle(manifest.name(), member + " is not as imf exported it");
  return std::move(*graph.weights);
}

/// Refuses another exporter's zip early, which spares a stream the rest of the download.
void refuse_foreign(const ZipMembers& zip) {
  const Metadata metadata = read_zip_metadata(zip);
  if (metadata.exported || (metadata.format != kFormatName && !metadata.kind->has_classes()))
    return;
  refuse_obstacle(zip.name(), obstacle_in(metadata, {}));
}

/// The digests of the graphs with weights have been verified.
std::shared_ptr<const Engine> engine_of(const Manifest& manifest, LoadedGraphs graphs,
                                        const Kernels& kernels, const NativeOptions& options) {
  const int threads = options.threads;
  const Metadata& metadata = manifest.metadata();
  refuse_obstacle(manifest.name(), obstacle_in(metadata, [&](const std::string& member) {
                    return graphs.contains(member) ? std::optional(graphs.at(member).record)
                                                   : std::nullopt;
                  }));
  Weights weights = take_weights(manifest, graphs, metadata.kind->graphs[0].member);
  for (const AddedToken& token : metadata.added_tokens()) {
    if (token.id < weights.config.vocab_size) continue;
    refuse(manifest.name(),
           "its added token '{}' has id {}, which the model lacks; export it again",
           excerpt(token.text), token.id);
  }
  if (metadata.kind->has_classes()) {
    require_class_count(manifest.classes(), weights.config.num_classes, manifest.name());
    return std::make_shared<const NativeClassifier>(manifest.name(), std::move(weights), kernels,
                                                    threads);
  }
  Weights decoder = take_weights(manifest, graphs, kPlainDecoderMember);
  weights.decoder = std::move(decoder.decoder);
  weights.head = std::move(decoder.head);
  weights.has_compact_cache = decoder.has_compact_cache && options.compacts_cache;
  return make_seq2seq_engine(manifest.name(), std::move(weights), kernels, threads);
}

}  // namespace
}  // namespace native

std::string native_obstacle(const Archive& archive) {
  return native::obstacle_in(archive.metadata(), [&](const std::string& member) {
    Meter meter;
    const ZipEntry* entry = archive.zip().find(member);
    return entry != nullptr ? std::optional(read_graph_record(archive, *entry, meter))
                            : std::nullopt;
  });
}

std::shared_ptr<const Engine> load_native_engine(const Archive& archive,
                                                 const NativeOptions& options) try {
  const native::Kernels& kernels = native::chosen_kernels(options);
  native::refuse_obstacle(archive.name(), native_obstacle(archive));
  const std::vector<ZipEntry> entries = archive.graphs();
  native::LoadedGraphs graphs;
  for (const ZipEntry& entry : entries) graphs[entry.name] = {};
  const auto is_skipped = [&](const ZipEntry& entry) {
    return !options.verifies_kv_graph && entry.name == kKvDecoderMember &&
           entry.name != archive.encoder().name;
  };
  std::uint64_t total = 0;
  for (const ZipEntry& entry : entries) total += is_skipped(entry) ? 0 : entry.size;
  Meter meter(options.progress, "loading", total);
  parallel_for(entries.size(), options.threads, meter, [&](std::size_t i) {
    const std::string& member = entries[i].name;
    // Here the record may follow the weights, since the member can be read again.
    const bool is_run = archive.metadata().kind->graph(member) != nullptr;
    const GraphRecord record =
        is_run ? read_graph_record(archive, entries[i], meter) : GraphRecord();
    graphs.at(member).record = record;
    if (is_skipped(entries[i])) return;
    archive.walk_graph(entries[i], meter, [&](GraphInput& input) {
      if (record.config.empty()) return;
      // The encoder is the largest graph, so the load waits for it.
      const bool is_encoder = member == archive.encoder().name;
      if (is_encoder && entries[i].deflated && options.threads > 1) input.read_ahead();
      graphs.at(member) =
          native::load_graph(input, record, native::graph_in(input), member, is_encoder, kernels);
    });
  });
  return native::engine_of(archive, std::move(graphs), kernels, options);
} catch (const std::bad_alloc&) {
  native::fail_to_fit(archive.name());
}

StreamedModel stream_native_engine(const std::string& name, ByteSource source,
                                   const NativeOptions& options) try {
  const native::Kernels& kernels = native::chosen_kernels(options);
  ZipStream zip(name, std::move(source));
  Meter meter(options.progress, "loading", 0);
  native::LoadedGraphs graphs;
  std::map<std::string, std::string> digests;
  const auto lacks_only_kv_graph = [&] {
    return !options.verifies_kv_graph && graphs.contains(kEncoderMember) &&
           graphs.contains(kPlainDecoderMember) && !graphs.contains(kKvDecoderMember) &&
           zip.entries()[0].name == kMetadataMember;
  };
  while (const std::optional<ZipEntry> entry = zip.next(lacks_only_kv_graph())) {
    if (entry->name == kMetadataMember) {
      zip.keep(kMaxYamlBytes);
      native::refuse_foreign(zip);
    }
    if (entry->name == kClassesMember) zip.keep(kMaxClassesBytes);
    if (!is_graph(*entry)) continue;
    check_graph_size(name, *entry);
    GraphInput input(zip.open(), portable_codecs(), meter);
    const bool is_first = graphs.empty();
    std::optional<ProtoMessage> graph;
    const GraphRecord record = read_graph_record(input, &graph);
    graphs[entry->name] = native::load_graph(input, record, graph, entry->name, is_first, kernels);
    if (options.verifies_kv_graph || entry->name != kKvDecoderMember || graphs[entry->name].weights)
      digests[entry->name] = input.finish();
  }
  Manifest manifest(zip);
  for (const auto& [member, digest] : digests) manifest.check_digest(member, digest);
  auto engine = native::engine_of(manifest, std::move(graphs), kernels, options);
  return {std::move(manifest), std::move(engine)};
} catch (const std::bad_alloc&) {
  native::fail_to_fit(name);
}

}  // namespace imf
