#pragma once

#include "engine/classifier.hpp"
#include "onnx/session.hpp"

namespace imf {

/// A plane graph, on one row at a time, as the runtimes run it. Other exporters' graphs have no
/// padding mask, and quantize all of a call's rows together.
class OnnxClassifier final : public Classifier {
 public:
  explicit OnnxClassifier(Session session);

  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }
  /// Returns the count that the graph declares, or else the one that a run shows.
  [[nodiscard]] std::size_t class_count() const;

 private:
  [[nodiscard]] std::vector<Logits> classify(std::span<const PlaneRow> rows,
                                             Meter& meter) const override;

  Session session_;
  EngineTraits traits_;
  bool has_ids_first_;
};

}  // namespace imf
