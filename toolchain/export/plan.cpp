#include "export/plan.hpp"

#include <algorithm>
#include <set>

#include "archive/classes.hpp"
#include "archive/names.hpp"
#include "base/errors.hpp"
#include "graph/serialize.hpp"
#include "graph/t5.hpp"
#include "source/open.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

using graph::GraphStream;

/// Each graph's stream, with the name of its zip member.
using Streams = std::vector<std::pair<const char*, std::shared_ptr<GraphStream>>>;

Streams build_graphs(const WeightSource& weights, const Survey& survey,
                     const GraphOptions& options) {
  QuantizedModel model(weights, survey, options.precision, options.rounding);
  Streams streams;
  for (const GraphContract& graph : kind_of(weights).graphs) {
    if (graph.has_cache && !options.has_kv_graph) continue;
    streams.emplace_back(graph.member, std::make_shared<GraphStream>(graph::build_graph(
                                           graph.member, model, options.any_past_shape)));
  }
  return streams;
}

PlannedZip plan_zip(const Streams& streams, Precision precision) {
  PlannedZip zip{.precision = precision, .bytes = 0, .refusal = {}};
  for (const auto& [member, stream] : streams) {
    const std::uint64_t size = stream->size();
    zip.bytes += size;
    if (size > kMaxGraphBytes && zip.refusal.empty()) {
      zip.refusal = fmt::format("{} would take {:.2f} GiB, over ONNX's limit of 2 GiB", member,
                                static_cast<double>(size) / (1 << 30));
    }
  }
  return zip;
}

std::vector<PlannedZip> plan_every_precision(const WeightSource& weights, const Survey& survey) {
  std::vector<PlannedZip> zips;
  zips.reserve(kPrecisions.size());
  for (const Precision precision : kPrecisions)
    zips.push_back(plan_zip(
        build_graphs(weights, survey, {precision, needs_any_past_shape(weights)}), precision));
  return zips;
}

Streams build_within_limit(const WeightSource& weights, const Survey& survey,
                           const GraphOptions& options) {
  Streams streams = build_graphs(weights, survey, options);
  const std::string refusal = plan_zip(streams, options.precision).refusal;
  if (refusal.empty()) return streams;
  std::vector<std::string> fitting;
  for (const PlannedZip& other : plan_every_precision(weights, survey)) {
    if (other.refusal.empty()) fitting.push_back(to_string(other.precision));
  }
  refuse(weights.name(), "in {}, {}; {}", to_string(options.precision), refusal,
         fitting.empty() ? "no precision fits, so no zip can hold this model"
                         : fmt::format("these fit: `precision={}`", fmt::join(fitting, ",")));
}

}  // namespace

bool needs_any_past_shape(const WeightSource& weights) {
  const Config& config = weights.config();
  return kind_of(weights).takes("any_past_shape") && (config.num_heads != 6 || config.d_kv != 64);
}

void refuse_oversized(const WeightSource& weights, const std::vector<Precision>& precisions) {
  std::uint64_t in_encoder = 0, in_decoder = 0;
  for (const TensorSpec& spec : weights.layout().tensors)
    (spec.name.starts_with("encoder.") ? in_encoder : in_decoder) += spec.count();
  for (const Precision precision : precisions) {
    // The weights alone are too large, so the graphs are built only to say by how much.
    if (std::max(in_encoder, in_decoder) * traits_of(precision).bits / 8 > kMaxGraphBytes)
      build_within_limit(weights, blank_survey(weights.layout()), {precision});
  }
}

std::vector<NewMember> graph_members(const WeightSource& weights, const Survey& survey,
                                     const GraphOptions& options) {
  std::vector<NewMember> members;
  for (const auto& [member, stream] : build_within_limit(weights, survey, options)) {
    stream->check();
    // Each tensor is one piece. With `steps`, each has its own quantization grid.
    members.push_back({.name = member,
                       .size = stream->size(),
                       .next = [stream] { return stream->next(); },
                       .pieces_differ = !options.rounding.steps.empty()});
  }
  if (const Classes classes = weights.classes(); !classes.empty())
    members.push_back(member_of_text(kClassesMember, classes_json(classes)));
  return members;
}

CheckpointInfo inspect(const CheckpointSource& source, const Progress& progress) {
  const std::unique_ptr<const WeightSource> opened = open_weights(source, 0, progress);
  const WeightSource& weights = *opened;
  const Config& config = weights.config();
  std::set<std::string> dtypes;
  std::set<std::string> counted;  // The stacks and the head may share one stored table.
  std::int64_t parameters = 0;
  for (const TensorSpec& spec : weights.layout().tensors) {
    dtypes.insert(weights.storage(spec).dtype);
    if (counted.insert(weights.storage(spec).name).second) parameters += spec.count();
  }
  return {.kind = std::string(kind_of(weights).name),
          .family = config.family,
          .file_form = weights.file_form(),
          .dtypes = {dtypes.begin(), dtypes.end()},
          .activation = to_string(config.activation),
          .gated = config.gated,
          .tied_head = config.tied_head,
          .output_scale = config.output_scale(),
          .start_token = config.start_token,
          .vocab_size = config.vocab_size,
          .d_model = config.d_model,
          .d_ff = config.d_ff,
          .d_kv = config.d_kv,
          .num_heads = config.num_heads,
          .num_layers = config.num_layers,
          .num_decoder_layers = config.num_decoder_layers,
          .parameters = parameters,
          .classes = weights.classes(),
          .zips = plan_every_precision(weights, blank_survey(weights.layout())),
          .warnings = weights.warnings()};
}

}  // namespace imf
