#include "export/plan.hpp"

#include <array>
#include <set>

#include "checkpoint/open.hpp"
#include "format/names.hpp"
#include "format/precision.hpp"
#include "graph/serialize.hpp"
#include "graph/t5.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

using graph::GraphStream;
using graph::Role;

constexpr std::array kGraphs{std::pair{kEncoderMember, Role::encoder},
                             std::pair{kPlainDecoderMember, Role::plain_decoder},
                             std::pair{kKvDecoderMember, Role::kv_decoder}};

}  // namespace

std::vector<NewMember> graph_members(const WeightSource& weights, const Survey& survey,
                                     const graph::GraphOptions& options) {
  std::vector<NewMember> members;
  for (const auto& [name, role] : kGraphs) {
    const auto stream = std::make_shared<GraphStream>(build_graph(role, weights, survey, options));
    stream->check();
    members.push_back(
        {.name = name, .size = stream->size(), .next = [stream] { return stream->next(); }});
  }
  return members;
}

PlannedZip plan_zip(const WeightSource& weights, const Survey& survey, Precision precision) {
  PlannedZip zip{.precision = precision, .bytes = 0, .refusal = {}};
  for (const auto& [name, role] : kGraphs) {
    const std::uint64_t size = GraphStream(build_graph(role, weights, survey, {precision})).size();
    zip.bytes += size;
    if (size > kMaxGraphBytes && zip.refusal.empty()) {
      zip.refusal = fmt::format("{} would take {:.2f} GiB, over ONNX's limit of 2 GiB", name,
                                static_cast<double>(size) / (1 << 30));
    }
  }
  return zip;
}

void require_fit(const WeightSource& weights, const Survey& survey,
                 const std::vector<Precision>& precisions) {
  for (const Precision precision : precisions) {
    const std::string refusal = plan_zip(weights, survey, precision).refusal;
    if (refusal.empty()) continue;
    std::vector<std::string> fitting;
    for (const Precision other : kPrecisions) {
      if (plan_zip(weights, survey, other).refusal.empty()) fitting.push_back(to_string(other));
    }
    refuse(weights.name(), "in {}, {}; {}", to_string(precision), refusal,
           fitting.empty() ? "no precision fits, so IMF v1 cannot hold this model"
                           : fmt::format("these fit: `precision={}`", fmt::join(fitting, ",")));
  }
}

CheckpointInfo inspect(const CheckpointSource& source, const Progress& progress) {
  const std::unique_ptr<const WeightSource> opened = open_weights(source, progress);
  const WeightSource& weights = *opened;
  const Config& config = weights.config();
  std::set<std::string> dtypes;
  std::set<std::string> counted;  // The stacks and the head may share one stored table.
  std::int64_t parameters = 0;
  for (const TensorSpec& spec : weights.layout().tensors) {
    dtypes.insert(weights.storage(spec).dtype);
    if (counted.insert(weights.storage(spec).name).second) parameters += spec.count();
  }
  const Survey survey = blank_survey(weights.layout());
  std::vector<PlannedZip> zips;
  zips.reserve(kPrecisions.size());
  for (const Precision precision : kPrecisions)
    zips.push_back(plan_zip(weights, survey, precision));
  return {.family = config.family,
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
          .zips = zips,
          .warnings = weights.warnings()};
}

}  // namespace imf
