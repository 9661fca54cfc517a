#include <cmath>

#include "engine/native_engine.hpp"
#include "gate/method.hpp"
#include "gate/zip_pass.hpp"
#include "onnx/onnx_engine.hpp"

namespace imf {
namespace {

GateMethod::AskZip load_decoding_zip(const Package& package, Way way, const GateRun& run) {
  const WeightSource* weights = run.reference.weights;
  OnnxEngines engines;
  if (way == Way::native) {
    engines.chosen = load_natively(package, run);
  } else {
    engines = load_onnx_engines(
        package, {.decoder = way == Way::unused_kv ? Decoder::kv : Decoder::automatic,
                  .threads = run.threads,
                  .progress = run.progress});
  }
  std::shared_ptr<const Engine> drafter;
  if (!engines.chosen->traits().has_cache && native_obstacle(package).empty())
    drafter = load_natively(package, run);
  return [engines, drafter, vocab_size = weights != nullptr ? weights->config().vocab_size : 0,
          &run](const Chunk& chunk, Meter& meter) {
    return answer_chunk(*engines.chosen, engines.plain.get(), drafter.get(), chunk, run.max_len,
                        vocab_size, meter);
  };
}

GateMethod::AskReference load_decoding_reference(const GateRun& run) {
  return [engine = run.reference.load(run.threads, run.progress), &run](
             const Chunk& chunk, const std::vector<Answer>& drafts, Meter& meter) {
    return run_reference(*engine, chunk, drafts, run.max_len, meter);
  };
}

Finding compare_steps(const Answer& answer, const ReferenceRow& row, const GateRun& run) {
  const WeightSource* weights = run.reference.weights;
  return compare(answer, row,
                 weights != nullptr ? std::sqrt(static_cast<double>(weights->config().d_model))
                                    : answer.logit_correction);
}

}  // namespace

GateMethod seq2seq_method() { return {load_decoding_zip, load_decoding_reference, compare_steps}; }

}  // namespace imf
