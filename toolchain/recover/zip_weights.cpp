#include "recover/zip_weights.hpp"

#include <algorithm>
#include <array>

#include "archive/names.hpp"
#include "package/provenance.hpp"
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

}  // namespace

void require_readable_kind(const Package& package) {
  const ModelKind& kind = *package.metadata().kind;
  if (&kind == &seq2seq_kind()) return;
  refuse(package.zip().name(),
         "is a {} model's zip, from which imf reads no weights; name its checkpoint. imf info "
         "describes the zip, and imf parity takes it as `reference`",
         kind.name);
}

ZipWeights::ZipWeights(const CheckpointSource& source, int threads, const Progress& progress)
    : name_(source.location), files_{name_} {
  require_no_checkpoint_options(source);
  const Package package(name_);
  require_readable_kind(package);
  const Metadata& metadata = package.metadata();
  if (metadata.precision.value_or(Precision::fp32) != Precision::fp32)
    refuse(name_, "is in {}, so its weights are rounded; name the model's fp32 zip",
           to_string(*metadata.precision));

  graphs_ = unpack_graphs(package, threads, progress);
  const GraphPair graphs{GraphContents(graphs_[0]), GraphContents(graphs_[1])};
  const std::string& recorded = graphs.encoder.record().weights_sha256;
  model_ = recorded.empty() ? read_traced_model(graphs) : read_own_model(graphs);
  file_form_ = recorded.empty() ? "traced IMF zip" : "IMF zip";
  layout_ = Layout(model_.config);
  graph_digests_ = imf::graph_digests(metadata);
  graph_scale_ = model_.config.output_scale();

  const std::vector<float> embedding = model_.readers.at(layout_.decoder.embedding.name)();
  shares_embedding_ = model_.readers.at(layout_.encoder.embedding.name)() == embedding;
  model_.config.tied_head = model_.readers.at(layout_.head.name)() == embedding;
  if (recorded.empty()) {
    settle_scale(source.head);
  } else if (source.head != Head::automatic) {
    throw UsageError(name_, "was exported by imf, and has its true logits; leave out `head`");
  }
  // Our graphs lack the position buckets that no distance falls in, so the digest cannot be made
  // again. Release 0.1 left no record by which an edit would show, and is taken at its word.
  const bool is_as_exported =
      std::ranges::all_of(std::array{kEncoderMember, kPlainDecoderMember}, [&](const char* member) {
        return metadata.exported && metadata.exported->sha256[member] == metadata.sha256[member];
      });
  if (is_as_exported || graphs.encoder.record().layout.empty()) inherited_digest_ = recorded;
  name_prefix(source.prefix);
}

void ZipWeights::settle_scale(Head choice) {
  Config& config = model_.config;
  if (choice != Head::automatic) {
    if ((choice == Head::tied || choice == Head::tied_unscaled) && !config.tied_head)
      throw UsageError(name_,
                       "has a head that is not its embedding; give `head=untied` or untied-scaled");
    config.scaled_output = choice == Head::tied || choice == Head::untied_scaled;
  } else if (config.scaled_output && !config.tied_head) {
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
  return {.name = is_shared ? layout_.decoder.embedding.name : spec.name, .dtype = "F32"};
}

}  // namespace imf
