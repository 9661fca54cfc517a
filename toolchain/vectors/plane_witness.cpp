#include <algorithm>

#include "base/parallel.hpp"
#include "engine/native_engine.hpp"
#include "onnx/onnx_engine.hpp"
#include "package/package.hpp"
#include "search/logits.hpp"
#include "search/plane_decoding.hpp"
#include "vectors/witness.hpp"

namespace imf {
namespace {

Agreement agreement_of_traces(const PlaneTrace& trace, const PlaneTrace& other) {
  Agreement agreement{.output = output_of(trace.output), .has_tied_vote = trace.has_tied_vote};
  for (std::size_t at = 0; at < trace.logits.size(); ++at) {
    // After a flip, the next pass is fed other classes.
    if (at % trace.positions == 0 && agreement.least_lead < 0) break;
    const std::span<const float> own = trace.logits[at], others = other.logits[at];
    const int best = best_token(own), second = best_besides(best, own);
    const float lead = own[best] - own[second];
    agreement.least_lead =
        std::min({agreement.least_lead, lead, others[best] - others[best_besides(best, others)]});
    agreement.largest_shift =
        std::max(agreement.largest_shift, std::abs(others[best] - others[second] - lead));
  }
  return agreement;
}

class PlaneWitness final : public Witness {
 public:
  PlaneWitness(const Package& package, int threads, const Progress& progress)
      : graph_(package.encoder().name),
        decoding_(package.classes(), package.passes()),
        onnx_(load_onnx_engine(package, {.threads = threads, .progress = progress})),
        progress_(progress) {
    if (!native_obstacle(package).empty()) return;
    native_ = load_native_engine(package, {.threads = thread_count(threads), .progress = progress});
  }

  // The runtimes take a text whole.
  [[nodiscard]] std::vector<Agreement> decode(
      const std::vector<std::string>& texts) const override {
    Meter meter(progress_, "decoding", texts.size());
    std::vector<Agreement> agreements;
    for (const std::string& text : texts) {
      const auto trace_on = [&](const Engine& engine) {
        return decoding_.trace(engine, {&text, 1}, kMaxInputBytes, meter)[0];
      };
      const PlaneTrace trace = trace_on(*onnx_);
      agreements.push_back(agreement_of_traces(trace, native_ ? trace_on(*native_) : trace));
      meter.advance(1);
    }
    return agreements;
  }

  [[nodiscard]] std::string graph() const override { return graph_; }
  [[nodiscard]] std::optional<Testimony> second_opinion(
      const std::string& /*text*/) const override {
    return std::nullopt;
  }

 private:
  std::string graph_;
  PlaneDecoding decoding_;
  std::shared_ptr<const Engine> onnx_, native_;
  const Progress& progress_;
};

}  // namespace

std::unique_ptr<const Witness> plane_witness(const Package& package, int threads,
                                             const Progress& progress) {
  return std::make_unique<PlaneWitness>(package, threads, progress);
}

}  // namespace imf
