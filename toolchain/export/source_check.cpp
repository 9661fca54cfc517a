#include "export/source_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.hpp"
#include "base/platform.hpp"
#include "onnx/onnx_engine.hpp"
#include "reference/reference.hpp"

namespace imf {
namespace {

// The text is in several scripts, and is longer than the usual largest distance, so that every
// position bucket is used.
constexpr std::string_view kProbeText =
    "Every byte, 0 to 9: Москва, Αθήνα, القاهرة, יְרוּשָׁלַיִם, ភ្នំពេញ, กรุงเทพฯ; ˈθɹuː!";
constexpr std::size_t kProbeSteps = 4;
constexpr const char* kCheckStage = "comparing with the old graphs";

/// Returns the logits of the whole text in one call, and then those of its first tokens, fed step
/// by step through the KV cache.
std::vector<float> decoder_logits(const OnnxEngines& engines, Meter& meter) {
  const Tokens text = tokenize(kProbeText), fed = shift_right(text);
  const Sequences sequences = engines.chosen->encode({&text, 1}, meter);
  const std::unique_ptr<Sequence> whole = sequences[0]->fork();
  std::vector<float> logits =
      engines.plain->decode(std::array{Feed{whole.get(), fed}}, meter)[0].values;
  for (std::size_t step = 0; step < kProbeSteps; ++step) {
    std::ranges::copy(
        engines.chosen->decode(std::array{Feed{sequences[0].get(), {fed[step]}}}, meter)[0].values,
        std::back_inserter(logits));
  }
  return logits;
}

/// Returns the logits of the text, fed every plane id in turn, from MASK down.
std::vector<float> class_logits(const Engine& engine, std::int64_t classes, Meter& meter) {
  const Tokens text = tokenize(kProbeText);
  Tokens planes(text.size() - 1);
  for (std::int64_t i = 0; int& plane : planes)
    plane = static_cast<int>(classes - i++ % (classes + 1));
  const Sequences sequences = engine.encode({&text, 1}, meter);
  return engine.decode(std::array{Feed{sequences[0].get(), planes}}, meter)[0].values;
}

std::vector<float> probe_logits(const OnnxEngines& engines, const Config& config,
                                const Progress& progress) {
  Meter meter(progress, kCheckStage, 0);
  return config.num_classes > 0 ? class_logits(*engines.chosen, config.num_classes, meter)
                                : decoder_logits(engines, meter);
}

OnnxEngines engines_of_export(const WeightSource& weights, const fs::path& fresh, int threads,
                              const Progress& progress) {
  if (!fresh.empty())
    return engines_on_unpacked(unpack_graphs(Package(fresh), threads, progress), threads);
  const std::shared_ptr<const Engine> reference = load_reference(weights, threads, progress);
  return {reference, reference};
}

/// The gap is a fraction of the largest new logit.
double largest_gap(const std::vector<float>& fresh, const std::vector<float>& old,
                   double old_scale) {
  if (fresh.size() != old.size()) return INFINITY;
  double gap = 0, largest = 1e-30;
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    const double own = std::abs(fresh[i] - old_scale * old[i]);
    if (std::isnan(own)) return INFINITY;
    gap = std::max(gap, own);
    largest = std::max<double>(largest, std::abs(fresh[i]));
  }
  return gap / largest;
}

}  // namespace

void require_same_model(const ZipWeights& weights, const fs::path& fresh, int threads,
                        const Progress& progress) {
  // On trained models, rounding comes to 2e-6 at most. An fp16 graph's constants add up to 5e-4.
  const bool has_fp16 =
      std::ranges::count(weights.graphs(), Precision::fp16, &UnpackedGraph::precision) > 0;
  const double limit = has_fp16 ? 2e-3 : 5e-5;
  Meter(progress, kCheckStage, 0).tick();
  const std::vector<float> before =
      probe_logits(engines_on_unpacked(weights.graphs(), threads), weights.config(), progress);
  const std::vector<float> after = probe_logits(
      engines_of_export(weights, fresh, threads, progress), weights.config(), progress);
  trim_heap();
  const double gap = largest_gap(after, before, weights.logit_factor());
  if (gap <= limit) return;
  refuse(weights.name(),
         "is not a T5 that imf knows: a T5 with its weights gives other logits than its graphs do, "
         "by {:.2g} % of the largest; "
         "export its checkpoint instead",
         100 * gap);
}

}  // namespace imf
