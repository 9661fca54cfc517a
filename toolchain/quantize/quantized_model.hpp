// A model's weights in the form that one precision stores them: balanced, rotated and rounded. All
// graphs of a zip take their weights from one of these, and compute none.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "quantize/balance.hpp"
#include "quantize/survey.hpp"
#include "quantize/weight_group.hpp"

namespace imf {

/// An activation's largest magnitude becomes this integer. The stored int8 scales make up for it.
inline constexpr float kActivationLevels = 127;

struct StoredMatrix {
  MatrixSpec spec;
  MatrixForm form = MatrixForm::f32;
  WeightGroup group;  ///< As `stored_matrix` lists it. Integers hold the inverse rotation.
  std::optional<WeightGroup> input_scale{};
};

/// It reads no weight until a group is produced, and the groups of one model are produced on one
/// thread. The weights and the survey must outlive those groups.
class QuantizedModel {
 public:
  QuantizedModel(const WeightSource& weights, const Survey& survey, Precision precision);

  [[nodiscard]] const WeightSource& weights() const { return weights_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] Precision precision() const { return precision_; }

  /// A norm's weight or a bias, times `factor`, in fp32.
  [[nodiscard]] WeightGroup vector(const TensorSpec& spec, float factor = 1) const;
  [[nodiscard]] WeightGroup position_bias(const TensorSpec& spec, bool is_causal) const;
  /// These two are never quantized.
  [[nodiscard]] WeightGroup embedding(const TensorSpec& spec) const;
  StoredMatrix head(const TensorSpec& spec);

  StoredMatrix linear(const TensorSpec& spec);
  StoredMatrix feed_forward(const TensorSpec& spec);
  StoredMatrix qkv(const AttentionLayout& attention);
  // With W_h the [d_kv, d_model] rows of head h:
  /// For x_h W_h, from d_kv to d_model.
  StoredMatrix expand_heads(const TensorSpec& spec);
  /// For x_h W_h^T, from d_model to d_kv.
  StoredMatrix project_heads(const TensorSpec& spec);

 private:
  /// A matrix that is balanced, but not yet rounded.
  struct Balanced {
    MatrixSpec spec;
    float largest = 0;
    std::function<std::vector<float>()> load;  // [heads, outputs, inputs]
    std::vector<float> input_factors{};
  };
  struct Rounded;

  [[nodiscard]] Rescaling rescaling_of(const TensorSpec& spec) const;
  [[nodiscard]] Balanced balanced(const TensorSpec& spec, const Rescaling& rescaling) const;
  [[nodiscard]] Balanced balanced(const TensorSpec& spec) const {
    return balanced(spec, rescaling_of(spec));
  }
  StoredMatrix store(const Balanced& matrix, MatrixForm form);

  const WeightSource& weights_;
  const Survey& survey_;
  Precision precision_;
  Balance balance_;
  std::map<std::string, std::shared_ptr<Rounded>> rounded_;  // By the first tensor's name.
  std::shared_ptr<std::uint64_t> kept_bytes_ = std::make_shared<std::uint64_t>();
};

}  // namespace imf
