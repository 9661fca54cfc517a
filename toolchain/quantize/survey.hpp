// One pass over every weight, made before anything is written.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "imf/common.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

struct TensorStats {
  float largest = 0;  ///< In magnitude.
  std::vector<float> row_norms;
  std::vector<float> column_norms;
};

struct Survey {
  /// Identifies the model by its fp32 values and the settings that shape its logits, so every file
  /// form of one model has the same digest. docs/reference/format.md defines it.
  std::string digest;
  std::string computed_digest{};  ///< Equals `digest`, unless that is inherited.
  std::map<std::string, TensorStats> tensors;

  const TensorStats& operator[](const TensorSpec& spec) const { return tensors.at(spec.name); }
};

/// Refuses NaN and infinity by tensor name.
Survey survey_weights(const WeightSource& weights, int threads, const Progress& progress);

/// Stands in for a survey when only the sizes of graphs matter.
Survey blank_survey(const Layout& layout);

}  // namespace imf
