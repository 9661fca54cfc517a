#include "export/old_zip.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "engine/onnx/onnx_engine.hpp"
#include "format/metadata_rules.hpp"
#include "format/names.hpp"
#include "os/process.hpp"
#include "package/graph_record.hpp"
#include "package/readme.hpp"
#include "reference/reference.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

// In several scripts, and longer than the usual largest distance, so that every bucket is used.
constexpr std::string_view kProbeText =
    "Every byte, 0 to 9: Москва, Αθήνα, القاهرة, יְרוּשָׁלַיִם, ភ្នំពេញ, กรุงเทพฯ; ˈθɹuː!";
constexpr std::size_t kProbeSteps = 4;

/// Of the whole text through decoder.onnx, and then of its first tokens through the pasts.
std::vector<float> probe_logits(const OnnxEngines& engines, const Progress& progress) {
  Meter meter(progress, "comparing with the old graphs", 0);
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

/// As a share of the largest new logit.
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

Yaml OldZip::given_keys() const {
  Yaml keys = tidied_metadata(metadata().as_read);
  // It said plain only for want of the other graph.
  if (package_.zip().find(kKvDecoderMember) == nullptr) keys.erase("decoder");
  return keys;
}

std::string OldZip::own_readme() const {
  Metadata bare = metadata();
  bare.metrics.clear();
  const std::string readme = package_.readme();
  return with_results(readme, metadata(), bare) == generate_readme(bare) ? "" : readme;
}

bool OldZip::takes_any_past_shape(const Progress& progress) const {
  return metadata().exported && read_encoder_record(package_, progress).any_past_shape;
}

void OldZip::require_same_model(const WeightSource& weights, const fs::path& fresh, int threads,
                                const Progress& progress) const {
  // On trained models, rounding comes to 2e-6 at most.
  constexpr double kLargestGap = 5e-5;
  const ModelOptions options{.threads = threads, .progress = progress};
  const std::vector<float> before = probe_logits(load_onnx_engines(package_, options), progress);
  trim_heap();
  OnnxEngines engines;
  if (fresh.empty()) {
    engines.chosen = engines.plain = load_reference(weights, threads, progress);
  } else {
    engines = load_onnx_engines(Package(fresh), options);
  }
  const std::vector<float> after = probe_logits(std::exchange(engines, {}), progress);
  trim_heap();
  const double root = std::sqrt(static_cast<double>(weights.config().d_model));
  const double gap = std::min({largest_gap(after, before, 1), largest_gap(after, before, root),
                               largest_gap(after, before, 1 / root)});
  if (gap <= kLargestGap) return;
  refuse(name(),
         "is not a T5 that imf knows: a T5 with its weights gives other logits than its graphs do, "
         "by {:.2g} % of the largest; "
         "export its checkpoint instead",
         100 * gap);
}

}  // namespace imf
