#include "recover/zip_weights.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "archive/names.hpp"
#include "package/provenance.hpp"
#include "package/recipe.hpp"
#include "t5/tokens.hpp"

namespace imf {
namespace {

void require_no_checkpoint_options(const CheckpointSource& source) {
  for (const auto& [is_given, option] : {std::pair{!source.revision.empty(), "`revision`"},
                                         {!source.subfolder.empty(), "`subfolder`"},
                                         {source.start_token.has_value(), "`start_token`"},
                                         {!source.input_eos, "`input_eos=false`"}}) {
    if (is_given)
      throw UsageError(source.location,
                       fmt::format("is a zip, whose graphs settle all that; leave out {}", option));
  }
}

void refuse_int4(const std::string& zip, std::optional<Precision> precision) {
  if (precision != Precision::int4) return;
  refuse(zip,
         "is in int4, from which imf reads no weights; name the model's fp32, fp16 or int8 zip");
}

/// Whether these may be the same weights, each rounded to 8 bits in a way of its own.
bool differ_by_rounding(const std::vector<float>& one, const std::vector<float>& other) {
  if (one.size() != other.size()) return false;
  float gap = 0, largest = 0;
  for (std::size_t i = 0; i < one.size(); ++i) {
    gap = std::max(gap, std::abs(one[i] - other[i]));
    largest = std::max(largest, std::abs(one[i]));
  }
  // Each is off by at most half a step, and the coarsest quantizer has 64 steps on each side.
  return gap <= largest / 63;
}

/// The two decoders of a zip are quantized separately, and often only one of them keeps an fp32
/// head.
void require_decoders_agree(const std::string& zip, const std::vector<UnpackedGraph>& graphs) {
  const GraphContents encoder(graphs[0]);
  const GraphModel plain = read_traced_model({encoder, GraphContents(graphs[1])});
  const GraphModel kv = read_traced_model({encoder, GraphContents(graphs[2])});
  for (const auto& [name, read] : kv.readers) {
    if (name.starts_with("encoder.")) continue;
    if (plain.readers.contains(name) && differ_by_rounding(read(), plain.readers.at(name)()))
      continue;
    refuse(zip,
           "its two decoders differ in {} by more than rounding, so they are not one model; "
           "name another zip of the model, or its checkpoint",
           name);
  }
}

}  // namespace

ZipWeights::ZipWeights(const CheckpointSource& source, int threads, const Progress& progress)
    : name_(source.location), files_{name_} {
  require_no_checkpoint_options(source);
  const Package package(name_);
  const Metadata& metadata = package.metadata();
  const bool is_plane = metadata.kind->has_classes();
  metadata.kind->refuse_foreign(name_, {{"head", source.head != Head::automatic}});
  refuse_int4(name_, metadata.precision);
  if (is_pruned(metadata))
    refuse(name_, "has lost some of its neurons; name the checkpoint that it was exported from");
  if (is_plane) classes_ = package.classes();

  graphs_ = unpack_graphs(package, threads, progress);
  for (const UnpackedGraph& graph : graphs_) precision_ = std::max(precision_, graph.precision());
  refuse_int4(name_, precision_);
  read_model(is_plane);
  const GraphRecord& record = graphs_[0].record;
  const std::string& recorded = record.weights_sha256;
  file_form_ =
      fmt::format("{}{} zip", recorded.empty() ? "traced " : "", is_plane ? "plane" : "IMF");
  layout_ = Layout(model_.config);
  graph_digests_ = imf::graph_digests(metadata);
  rounded_source_ = metadata.rounded_source();
  if (precision_ != Precision::fp32)
    rounded_source_ = RoundedSource{.precision = precision_, .sha256 = graph_digests_};
  if (rounded_source_ && rounded_source_->precision) {
    warnings_.push_back(
        fmt::format("{}: its weights have been rounded to {}, so no zip made from it is more "
                    "precise than that, "
                    "and parity with it is not parity with the checkpoint",
                    name_, to_string(*rounded_source_->precision)));
  }
  if (is_plane) {
    require_class_count(classes_, model_.config.num_classes, name_);
  } else {
    settle_head(source.head, recorded.empty());
  }
  // Our graphs lack the position buckets that no distance falls in, so the digest cannot be
  // recomputed. A zip of imf 0.1 has no record that would show an edit, so its digest is trusted.
  const bool is_as_exported =
      std::ranges::all_of(std::array{kEncoderMember, kPlainDecoderMember}, [&](const char* member) {
        return metadata.exported && metadata.exported->sha256[member] == metadata.sha256[member];
      });
  if (is_as_exported || record.layout.empty()) inherited_digest_ = recorded;
  name_prefix(source.prefix);
}

void ZipWeights::read_model(bool is_plane) {
  const bool is_traced = graphs_[0].record.weights_sha256.empty();
  const bool is_rounded = precision_ != Precision::fp32;
  if (!is_traced && (is_plane || is_rounded)) {
    refuse(name_,
           "was exported by imf, in a form that cannot be exported again; name {}what it "
           "was exported from",
           is_plane ? "" : "the model's fp32 zip, or ");
  }
  if (is_rounded && graphs_.size() > 2) {
    require_decoders_agree(name_, graphs_);
    // Keep the KV graph, whose answers are the ones that users have seen.
    graphs_.erase(graphs_.begin() + 1);
  }
  const GraphPair graphs{GraphContents(graphs_[0]), GraphContents(graphs_[is_plane ? 0 : 1]),
                         is_plane};
  model_ = is_traced ? read_traced_model(graphs) : read_own_model(graphs);
}

void ZipWeights::settle_head(Head choice, bool is_traced) {
  Config& config = model_.config;
  graph_scale_ = config.output_scale();
  const std::vector<float> embedding = read(layout_.decoder.embedding), head = read(layout_.head);
  shares_embedding_ = read(layout_.encoder.embedding) == embedding;
  config.tied_head = head == embedding;
  const bool was_tied =
      config.tied_head || (precision_ != Precision::fp32 && differ_by_rounding(embedding, head));
  if (!is_traced) {
    if (choice == Head::automatic) return;
    throw UsageError(name_, "was exported by imf, and has its true logits; leave out `head`");
  }
  if (choice != Head::automatic) {
    if ((choice == Head::tied || choice == Head::tied_unscaled) && !was_tied)
      throw UsageError(name_,
                       "has a head that is not its embedding; give `head=untied` or untied-scaled");
    config.scaled_output = choice == Head::tied || choice == Head::untied_scaled;
  } else if (config.scaled_output && !was_tied) {
    config.scaled_output = false;
    warnings_.push_back(name_ +
                        ": its logits are scaled by d_model^-0.5, which is false for its untied "
                        "head, and is undone; "
                        "greedy text stays the same, and `head=untied-scaled` keeps the factor");
  }
}

// A trace has only the prefix's id, so its owner may say what text that stands for.
void ZipWeights::name_prefix(const std::string& prefix) {
  Config& config = model_.config;
  if (prefix.empty() || prefix == config.prefix) return;
  if (config.prefix_ids.empty() || !config.prefix.empty())
    throw UsageError(name_,
                     "does not put that `prefix` before its inputs, and a zip's cannot be changed; "
                     "export the checkpoint");
  check_prefix(prefix);
  config.prefix = prefix;
}

WeightSource::Storage ZipWeights::storage(const TensorSpec& spec) const {
  const bool is_shared = (shares_embedding_ && spec.name == layout_.encoder.embedding.name) ||
                         (model_.config.tied_head && spec.name == layout_.head.name);
  return {.name = is_shared ? layout_.decoder.embedding.name : spec.name,
          .dtype = precision_ == Precision::int8   ? "I8"
                   : precision_ == Precision::fp16 ? "F16"
                                                   : "F32"};
}

}  // namespace imf
