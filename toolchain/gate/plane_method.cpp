#include <algorithm>

#include "gate/method.hpp"
#include "onnx/onnx_engine.hpp"
#include "package/kind_rules.hpp"
#include "search/plane_decoding.hpp"

namespace imf {
namespace {

std::vector<PlaneTrace> trace_chunk(const PlaneDecoding& decoding, const Engine& engine,
                                    std::span<const Record* const> rows, Meter& meter) {
  std::vector<std::string> texts(rows.size());
  std::ranges::transform(rows, texts.begin(), &Record::input);
  return decoding.trace(engine, texts, rules_of(plane_kind()).window, meter);
}

GateMethod::AskZip load_plane_zip(const Package& package, Way way, const GateRun& run) {
  return [decoding = PlaneDecoding(package.classes(), package.passes()),
          engine = way == Way::native ? load_natively(package, run)
                                      : load_onnx_engine(package, {.threads = run.threads,
                                                                   .progress = run.progress})](
             const Chunk& chunk, std::span<const Output> /*drafts*/, Meter& meter) {
    std::vector<Answer> answers;
    for (const Record* row : chunk) {
      PlaneTrace trace = std::move(trace_chunk(decoding, *engine, {&row, 1}, meter)[0]);
      Answer& answer = answers.emplace_back();
      answer.greedy = output_of(trace.output);
      answer.gold_logits = std::move(trace.logits.values);
      answer.vocab_size = trace.logits.vocab_size;
      meter.advance(1);
    }
    return answers;
  };
}

GateMethod::AskReference load_plane_reference(const GateRun& run) {
  return [decoding = PlaneDecoding(run.reference.classes, run.reference.passes),
          engine = run.reference.load(run.threads, run.progress)](
             const Chunk& chunk, std::span<const Output> /*drafts*/, Meter& meter) {
    std::vector<GreedyRow> rows;
    for (PlaneTrace& trace : trace_chunk(decoding, *engine, chunk, meter)) {
      rows.push_back({.greedy = output_of(trace.output),
                      .greedy_margins = {},
                      .gold_logits = std::move(trace.logits),
                      .pass_positions = trace.positions});
    }
    return rows;
  };
}

Finding compare_passes(const Answer& answer, const GreedyRow& row, const GateRun& /*run*/) {
  Finding finding;
  finding.greedy = answer.greedy;
  finding.reference = row.greedy;
  const std::size_t classes = answer.vocab_size;

  for (std::size_t at = 0; at < row.gold_logits.size(); ++at) {
    // After a flip, the next pass is fed other classes.
    if (at % row.pass_positions == 0 && std::ranges::count(finding.flips, 1) > 0) break;
    add_position(finding, row.gold_logits[at],
                 std::span(answer.gold_logits).subspan(at * classes, classes), 1);
  }
  return finding;
}

}  // namespace

GateMethod plane_method() { return {load_plane_zip, load_plane_reference, compare_passes}; }

}  // namespace imf
