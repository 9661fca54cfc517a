#include <cmath>

#include "engine/native_engine.hpp"
#include "gate/method.hpp"
#include "gate/zip_pass.hpp"
#include "onnx/onnx_engine.hpp"
#include "t5/precision.hpp"

namespace imf {
namespace {

GateMethod::AskZip load_decoding_zip(const Package& package, Way way, const GateRun& run) {
  const WeightSource* weights = run.reference.weights;
  const std::size_t vocab_size = weights != nullptr ? weights->config().vocab_size : 0;
  if (way == Way::native) {
    return [engine = load_natively(package, run), vocab_size, &run](
               const Chunk& chunk, std::span<const Output> /*drafts*/, Meter& meter) {
      return answer_natively(*engine, chunk, run.max_len, vocab_size, meter);
    };
  }
  const OnnxEngines engines = load_onnx_engines(
      package, {.decoder = way == Way::unused_kv ? Decoder::kv : Decoder::automatic,
                .threads = run.threads,
                .progress = run.progress});
  GatedGraphs graphs{.chosen = engines.chosen, .plain = engines.plain, .drafter = nullptr};
  if (!graphs.chosen->traits().has_cache && native_obstacle(package).empty())
    graphs.drafter = load_natively(package, run);
  // Quantized graphs round their activations, so feeding them in bulk would settle near ties
  // differently.
  const bool takes_drafts = !traits_of(*package.metadata().precision).is_quantized;
  return [graphs, takes_drafts, vocab_size, &run](const Chunk& chunk,
                                                  std::span<const Output> drafts, Meter& meter) {
    return answer_on_graphs(graphs, chunk, takes_drafts ? drafts : drafts.first(0), run.max_len,
                            vocab_size, meter);
  };
}

GateMethod::AskReference load_decoding_reference(const GateRun& run) {
  return [engine = run.reference.load(run.threads, run.progress), &run](
             const Chunk& chunk, std::span<const Output> drafts, Meter& meter) {
    return greedy_rows(*engine, chunk, drafts, run.max_len, meter);
  };
}

Finding compare_steps(const Answer& answer, const GreedyRow& row, const GateRun& run) {
  const WeightSource* weights = run.reference.weights;
  return compare(answer, row,
                 weights != nullptr ? std::sqrt(static_cast<double>(weights->config().d_model))
                                    : answer.logit_correction);
}

}  // namespace

GateMethod seq2seq_method() { return {load_decoding_zip, load_decoding_reference, compare_steps}; }

}  // namespace imf
