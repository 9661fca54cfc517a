#pragma once

#include "engine/classifier.hpp"
#include "engine/runner.hpp"

namespace imf::native {

class NativeClassifier final : public Classifier {
 public:
  NativeClassifier(std::string name, Weights weights, const Kernels& kernels, int threads);

  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }

 private:
  [[nodiscard]] std::vector<Logits> classify(std::span<const PlaneRow> rows,
                                             Meter& meter) const override;

  Runner runner_;
  EngineTraits traits_;
};

}  // namespace imf::native
