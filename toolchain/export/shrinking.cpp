#include "export/shrinking.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/platform.hpp"
#include "calibrate/bit_budget.hpp"
#include "calibrate/calibration_rows.hpp"
#include "calibrate/judge.hpp"
#include "calibrate/moments.hpp"
#include "calibrate/pruned_weights.hpp"
#include "engine/native_engine.hpp"
#include "export/shrink_options.hpp"
#include "export/smallest.hpp"
#include "source/open.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

/// Runs the checkpoint on the sample once. Any number of variants then follow from what it saw.
class Shrinker {
 public:
  Shrinker(const WeightSource& weights, const Survey& survey, const ExportInputs& inputs,
           const ExportOptions& options, fs::path folder)
      : weights_(weights),
        survey_(survey),
        inputs_(inputs),
        options_(options),
        folder_(std::move(folder)),
        threads_(thread_count(options.threads)),
        decoders_(options.decoder == Decoder::plain ? 1 : 2) {
    const ShrinkOptions& shrink = options.shrink;
    const bool is_rounded = std::ranges::any_of(
        options.precisions, [](Precision one) { return traits_of(one).is_quantized; });
    if (!inputs.sample || !(is_rounded || shrink.neurons)) return;
    const std::vector<ForcedRow> rows = decoded(*inputs.sample);
    trim_heap();
    moments_ = measure_moments(weights, rows, threads_, options.progress);
    trim_heap();
  }

  [[nodiscard]] bool can_search() const { return judge_.has_value(); }

  /// The result is valid until a variant with another number of neurons is made.
  Variant variant(Precision precision, std::optional<double> bits, double neurons,
                  const Progress& progress) {
    Variant made{precision, &weights_, &survey_, added_tokens_of(weights_)};
    const std::int64_t kept = neurons_kept(weights_.config(), neurons);
    const bool is_whole = kept == weights_.config().d_ff;
    const bool is_rounded = traits_of(precision).is_quantized;
    if (inputs_.sample && (is_rounded || !is_whole)) made.recipe = inputs_.sample->recipe;
    if (!is_whole) {
      prune(kept, progress);
      made.weights = &*pruned_;
      made.survey = &pruned_survey_;
      made.recipe.neurons = kept;
      made.recipe.whole_neurons = weights_.config().d_ff;
    }
    if (is_rounded)
      made.rounding = {.moments = is_whole ? moments_ : pruned_->moments(), .threads = threads_};
    if (bits && precision == Precision::int8) {
      Sensitivities& known = sensitivities_[kept];
      if (known.empty())
        known = sensitivities_of(*made.weights, *made.survey, made.rounding, progress);
      made.rounding.steps = steps_for(*bits, made.weights->layout(), known, decoders_);
      made.recipe.bits = bits;
    }
    return made;
  }

  SizeSearch search() {
    const double max_rise = options_.shrink.max_rise.value_or(kUsualMaxRise);
    const auto count_weights = [&](double neurons) {
      Config config = weights_.config();
      config.d_ff = neurons_kept(config, neurons);
      return stored_weight_count(Layout(config), decoders_);
    };
    return {.rows = inputs_.sample->set_aside.size(),
            .error_rate = judge_->error_rate(),
            .has_few_errors = judge_->errors() < Judge::kFewestErrors,
            .max_rise = max_rise,
            .candidates = search_sizes(max_rise, count_weights, [&](double bits, double neurons) {
              return try_candidate(bits, neurons);
            })};
  }

 private:
  /// A zip that is written and loaded like any other, and then removed. Its KV cache is in floats,
  /// so that only the weights decide what calibration sees.
  struct Tried {
    std::shared_ptr<const Engine> engine;
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] Tried tried(const Variant& variant, const ExportOptions& options) const {
    const std::vector<Staged> staged = write_zips({variant}, inputs_, options, folder_);
    return {load_native_engine(Package(staged[0].file.temporary()), {.threads = threads_,
                                                                     .progress = options.progress,
                                                                     .verifies_kv_graph = false,
                                                                     .compacts_cache = false}),
            staged[0].file.size()};
  }

  std::vector<ForcedRow> decoded(const Sample& sample) {
    const bool searches =
        options_.shrink.smallest && std::ranges::count(options_.precisions, Precision::int8) > 0;
    ExportOptions options = options_;
    options.decoder = Decoder::plain;
    options.compression = Compression::store;
    // A search needs the checkpoint's own logits. fp16 gives them, and fits where fp32 may not.
    const Tried model =
        tried({searches ? Precision::fp16 : Precision::int8, &weights_, &survey_}, options);
    const PlaneSettings plane{weights_.classes(), inputs_.metadata.shared.pass_count().value_or(0)};
    if (searches)
      judge_.emplace(sample.name, sample.set_aside, *model.engine, plane, options.progress);
    return calibration_rows(*model.engine, plane, sample.texts, options.progress);
  }

  void prune(std::int64_t kept, const Progress& progress) {
    if (pruned_ && pruned_->config().d_ff == kept) return;
    if (orders_.empty()) {
      const std::int64_t fewest =
          can_search() ? neurons_kept(weights_.config(), kFewestSearchedNeurons) : kept;
      orders_ = order_all_neurons(weights_, moments_, fewest, threads_, progress);
    }
    pruned_.emplace(weights_, survey_.digest, moments_, orders_, kept, threads_, progress);
    pruned_survey_ = survey_weights(*pruned_, threads_, progress);
  }

  SizeCandidate try_candidate(double bits, double neurons) {
    ExportOptions options = options_;
    if (options_.progress) {
      options.progress = [&](std::string_view stage, std::uint64_t done, std::uint64_t total) {
        options_.progress(fmt::format("{} bits, {} % of the neurons: {}", bits, neurons, stage),
                          done, total);
      };
    }
    const Tried zip = tried(variant(Precision::int8, bits, neurons, options.progress), options);
    const Judge::Loss loss = judge_->loss_of(*zip.engine, options.progress);
    return {.bits = bits,
            .neurons = neurons,
            .bytes = zip.bytes,
            .error_rate = loss.error_rate,
            .rise = loss.rise,
            .kld_mean = loss.kld_mean};
  }

  const WeightSource& weights_;
  const Survey& survey_;
  const ExportInputs& inputs_;
  const ExportOptions& options_;
  fs::path folder_;
  int threads_, decoders_;
  Moments moments_;
  std::map<std::int64_t, Sensitivities> sensitivities_;  // By the number of neurons.
  std::optional<Judge> judge_;
  NeuronOrders orders_;
  std::optional<PrunedWeights> pruned_;
  Survey pruned_survey_;
};

}  // namespace

StagedZips stage_zips(const WeightSource& weights, const Survey& survey, const ExportInputs& inputs,
                      const ExportOptions& options, const fs::path& folder) {
  Shrinker shrinker(weights, survey, inputs, options, folder);
  std::optional<SizeSearch> search;
  std::optional<SizeCandidate> chosen;
  if (shrinker.can_search()) {
    for (const SizeCandidate& candidate : search.emplace(shrinker.search()).candidates) {
      if (candidate.is_chosen) chosen = candidate;
    }
  }
  std::vector<Variant> variants;
  for (const Precision precision : options.precisions) {
    if (std::ranges::count(variants, precision, &Variant::precision) > 0) continue;
    if (chosen && precision == Precision::int8) {
      variants.push_back(
          shrinker.variant(precision, chosen->bits, chosen->neurons, options.progress));
      variants.back().recipe.max_rise = search->max_rise;
    } else {
      variants.push_back(shrinker.variant(precision, options.shrink.bits,
                                          options.shrink.neurons.value_or(100), options.progress));
    }
  }
  return {write_zips(variants, inputs, options, folder), search};
}

}  // namespace imf
