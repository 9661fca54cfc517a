// What zips are compared with: a checkpoint's weights on the plain T5, or the graphs of an fp32
// zip.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/engine.hpp"
#include "package/package.hpp"
#include "quantize/survey.hpp"

namespace imf {

struct GateReference {
  std::string name;
  std::string role;            ///< "checkpoint" or "reference zip", for messages.
  std::string identity;        ///< Differs whenever its logits may.
  std::string weights_digest;  ///< Empty for a zip that records none.
  std::string prefix;
  const WeightSource* weights = nullptr;   ///< Null if a zip's graphs run.
  std::optional<Digests> graphs{};         ///< A zip's, whether they run or give the weights.
  std::optional<RoundedSource> rounded{};  ///< Set if the zip, or its source, has lost precision.
  std::function<std::shared_ptr<const Engine>(int threads, const Progress&)> load;
  const ModelKind* kind = &seq2seq_kind();
  Classes classes{};  ///< These two are a plane model's.
  int passes = 0;
};

// The arguments of these two functions must outlive the result. `passes` is the number of passes of
// the zips to gate.
GateReference reference_of(const WeightSource& weights, const Survey& survey,
                           std::optional<int> passes);
GateReference reference_of(const Package& package, std::optional<int> passes,
                           const Progress& progress);

}  // namespace imf
