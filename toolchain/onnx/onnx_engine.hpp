// A zip's graphs on ONNX Runtime.
#pragma once

#include <memory>

#include "engine/engine.hpp"
#include "imf/model.hpp"
#include "package/package.hpp"
#include "package/unpacked_graph.hpp"

namespace imf {

/// Verifies every graph's digest, those that it does not load included.
std::shared_ptr<const Engine> load_onnx_engine(const Package& package, const ModelOptions& options);

/// Two engines that share one encoder, so a sequence that has been fed nothing suits either.
struct OnnxEngines {
  std::shared_ptr<const Engine> chosen;  ///< With the decoder that the options ask for.
  std::shared_ptr<const Engine> plain;   ///< With decoder.onnx. It may be `chosen` itself.
};

OnnxEngines load_onnx_engines(const Package& package, const ModelOptions& options);

/// Makes engines for only a few forward passes. The weights are neither copied nor packed, so these
/// load at once, and run slower. Rows are not batched, and logits are not corrected. A lone graph
/// is a plane model's.
OnnxEngines engines_on_unpacked(const std::vector<UnpackedGraph>& graphs, int threads);

}  // namespace imf
