// Greedy decoding with a zip's KV graph, and how surely its plain graph writes the same.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "engine/onnx/onnx_engine.hpp"
#include "gate/evidence.hpp"

namespace imf {

/// The steps that the runtimes' conformance tests allow.
inline constexpr int kConformanceSteps = 512;

struct Agreement {
  Output output;
  /// The least by which one of its tokens beats all others, in either graph. Negative if the plain
  /// graph prefers another.
  float least_lead = INFINITY;
  /// The most by which the graphs differ on a token's lead over the KV graph's second choice.
  float largest_shift = 0;
};

class BothDecoders {
 public:
  BothDecoders(const Package& package, int threads, const Progress& progress);

  /// No text is empty.
  [[nodiscard]] std::vector<Agreement> decode(const std::vector<std::string>& texts) const;
  /// The lead that makes an output safe on other CPUs and runtimes too, by what these show.
  [[nodiscard]] float safe_lead(const std::vector<Agreement>& agreements) const;
  /// With decoder.onnx, a step at a time, as the publishing script's checker does.
  [[nodiscard]] std::string plain_output(const std::string& text) const;
  [[nodiscard]] bool has_kv() const { return engines_.chosen != engines_.plain; }

 private:
  OnnxEngines engines_;
  const Progress& progress_;
  bool is_quantized_;
  /// Other exporters quantize all positions of a call together, so later ones change earlier ones.
  bool needs_steps_;
};

}  // namespace imf
