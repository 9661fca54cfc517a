#include <algorithm>
#include <array>

#include "archive/graph_record.hpp"
#include "archive/names.hpp"
#include "onnx/onnx_engine.hpp"
#include "package/package.hpp"
#include "schedule/batches.hpp"
#include "search/logits.hpp"
#include "search/loop_guard.hpp"
#include "search/search.hpp"
#include "t5/precision.hpp"
#include "vectors/witness.hpp"

namespace imf {
namespace {

/// The number of decoder steps that the runtimes' conformance tests allow.
constexpr int kConformanceSteps = 512;

struct Step {
  int token = 0, second = 0;
  float lead = 0;
};

/// Each row's greedy steps, that of the end token included.
std::vector<std::vector<Step>> step_through(const Engine& engine, const Sequences& encoded,
                                            Meter& meter) {
  std::vector<std::vector<Step>> steps(encoded.size());
  Sequences running;
  for (const auto& sequence : encoded) running.push_back(sequence->fork());
  while (true) {
    std::vector<Feed> feeds;
    for (std::size_t row = 0; row < steps.size(); ++row) {
      if (running[row])
        feeds.push_back(
            {running[row].get(), {steps[row].empty() ? kPadToken : steps[row].back().token}});
    }
    if (feeds.empty()) return steps;
    const std::vector<Logits> logits = corrected_pass(engine, feeds, meter);
    for (std::size_t row = 0, fed = 0; row < steps.size(); ++row) {
      if (!running[row]) continue;
      const std::span<const float> own = logits[fed++][0];
      checked_log_sum_exp(own, engine);
      const int token = best_token(own), second = best_besides(token, own);
      steps[row].push_back({token, second, own[token] - own[second]});
      if (token == kEndToken || steps[row].size() == kConformanceSteps) running[row].reset();
    }
  }
}

Agreement agreement_of(const std::vector<Step>& steps) {
  Agreement agreement;
  agreement.output.capped = steps.back().token != kEndToken;
  for (const Step& step : steps) {
    if (step.token != kEndToken) agreement.output.tokens.push_back(step.token);
    agreement.least_lead = std::min(agreement.least_lead, step.lead);
  }
  agreement.runs_away = agreement.output.capped || loop_guard_cuts(agreement.output.tokens);
  return agreement;
}

/// Feeds the plain graph the tokens of `steps`, `stride` at a time, and compares its choices.
void hold_against_plain(const Engine& plain, Sequence& fresh, const std::vector<Step>& steps,
                        std::size_t stride, Agreement& agreement, Meter& meter) {
  for (std::size_t first = 0; first < steps.size(); first += stride) {
    Feed feed{&fresh, {}};
    for (std::size_t at = first; at < std::min(first + stride, steps.size()); ++at)
      feed.tokens.push_back(at == 0 ? kPadToken : steps[at - 1].token);
    const Logits logits = corrected_pass(plain, {&feed, 1}, meter)[0];
    for (std::size_t i = 0; i < logits.size(); ++i) {
      const auto [token, second, lead] = steps[first + i];
      const std::span<const float> own = logits[i];
      checked_log_sum_exp(own, plain);
      if (std::max(token, second) >= std::ssize(own))
        throw InputError(plain.traits().name,
                         "has another vocabulary than the KV graph; re-export the model");
      agreement.least_lead =
          std::min(agreement.least_lead, own[token] - own[best_besides(token, own)]);
      agreement.largest_shift =
          std::max(agreement.largest_shift, std::abs(own[token] - own[second] - lead));
    }
  }
}

class BothDecoders final : public Witness {
 public:
  BothDecoders(const Package& package, int threads, const Progress& progress);

  [[nodiscard]] std::vector<Agreement> decode(const std::vector<std::string>& texts) const override;
  [[nodiscard]] std::string graph() const override {
    return has_kv() ? kKvDecoderMember : kPlainDecoderMember;
  }
  /// Decodes with decoder.onnx, one step at a time, as the publishing script's checker does.
  [[nodiscard]] std::optional<Testimony> second_opinion(const std::string& text) const override;

 private:
  [[nodiscard]] bool has_kv() const { return engines_.chosen != engines_.plain; }

  OnnxEngines engines_;
  const Progress& progress_;
  /// Other exporters quantize all positions of a call together, so later ones change earlier ones.
  bool needs_steps_;
};

BothDecoders::BothDecoders(const Package& package, int threads, const Progress& progress)
    : engines_(load_onnx_engines(
          package, {.decoder = package.zip().find(kKvDecoderMember) != nullptr ? Decoder::kv
                                                                               : Decoder::plain,
                    .threads = threads,
                    .progress = progress})),
      progress_(progress),
      needs_steps_(traits_of(package.metadata().precision.value_or(Precision::int8)).is_quantized &&
                   read_encoder_record(package, progress).weights_sha256.empty()) {}

std::vector<Agreement> BothDecoders::decode(const std::vector<std::string>& texts) const {
  constexpr std::size_t kMostRowsAtOnce = 128;
  const Engine& engine = *engines_.chosen;
  std::vector<std::size_t> lengths(texts.size());
  std::ranges::transform(texts, lengths.begin(), &std::string::size);
  const auto limit = [&](std::size_t length) {
    return std::min(kMostRowsAtOnce, engine.batch_limit(length + 1, kConformanceSteps));
  };
  Meter meter(progress_, "decoding with both graphs", texts.size());
  std::vector<Agreement> agreements(texts.size());
  for (const std::vector<std::size_t>& batch : plan_batches(lengths, limit)) {
    std::vector<Tokens> inputs(batch.size());
    std::ranges::transform(batch, inputs.begin(),
                           [&](std::size_t row) { return tokenize(texts[row]); });
    const Sequences encoded = engine.encode(inputs, meter);
    const std::vector<std::vector<Step>> steps = step_through(engine, encoded, meter);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      Agreement& agreement = agreements[batch[i]] = agreement_of(steps[i]);
      if (has_kv())
        hold_against_plain(*engines_.plain, *encoded[i], steps[i],
                           needs_steps_ ? 1 : kConformanceSteps, agreement, meter);
      meter.advance(1);
    }
  }
  return agreements;
}

std::optional<Testimony> BothDecoders::second_opinion(const std::string& text) const {
  if (!has_kv()) return std::nullopt;
  Meter meter(progress_, "decoding with the plain graph", 1);
  const Engine& plain = *engines_.plain;
  return Testimony{kPlainDecoderMember,
                   greedy_search(plain, plain.encode(std::array{tokenize(text)}, meter),
                                 std::array{OutputRules{.cap = kConformanceSteps}}, meter)[0]
                       .output};
}

}  // namespace

std::unique_ptr<const Witness> decoders_witness(const Package& package, int threads,
                                                const Progress& progress) {
  return std::make_unique<BothDecoders>(package, threads, progress);
}

}  // namespace imf
