// A model's weights in the form that one precision stores them: balanced, rotated and rounded. All
// graphs of a zip take their weights from one QuantizedModel, and compute none themselves.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "quantize/balanced_matrix.hpp"
#include "quantize/quantizer.hpp"
#include "quantize/survey.hpp"

namespace imf {

struct StoredMatrix {
  MatrixSpec spec;
  MatrixForm form = MatrixForm::f32;
  WeightGroup group;  ///< As `stored_matrix` lists it. Integers hold the inverse rotation.
  std::optional<WeightGroup> input_scale{};
};

/// No weight is read until a group is produced, and the groups of one model are produced on one
/// thread. The weights and the survey must outlive those groups.
class QuantizedModel {
 public:
  QuantizedModel(const WeightSource& weights, const Survey& survey, Precision precision,
                 Rounding rounding = {});

  [[nodiscard]] const WeightSource& weights() const { return weights_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] Precision precision() const { return precision_; }

  /// A norm's weight or a bias, times `factor`, in fp32.
  [[nodiscard]] WeightGroup vector(const TensorSpec& spec, float factor = 1) const;
  [[nodiscard]] WeightGroup position_bias(const TensorSpec& spec, bool is_causal) const;
  /// The embedding and the head stay in floats.
  [[nodiscard]] WeightGroup embedding(const TensorSpec& spec) const;
  StoredMatrix head(const TensorSpec& spec);

  StoredMatrix linear(const TensorSpec& spec);
  StoredMatrix feed_forward(const TensorSpec& spec);
  StoredMatrix qkv(const AttentionLayout& attention);
  // Returns the matrix for x_h W_h, from d_kv to d_model, where W_h is the [d_kv, d_model] rows of
  // head h.
  StoredMatrix expand_heads(const TensorSpec& spec);
  /// Returns the matrix for x_h W_h^T, from d_model to d_kv.
  StoredMatrix project_heads(const TensorSpec& spec);

  /// The rows of these tensors, as one matrix that is not yet rounded.
  [[nodiscard]] BalancedMatrix balanced(const MatrixSpec& matrix,
                                        const std::vector<TensorSpec>& parts) const;

 private:
  struct Rounded;

  [[nodiscard]] Rescaling rescaling_of(const TensorSpec& spec) const;
  [[nodiscard]] BalancedMatrix balanced(const TensorSpec& spec) const {
    return balanced(MatrixSpec::of(spec), {spec});
  }
  [[nodiscard]] bool is_half(const TensorSpec& table) const;
  StoredMatrix store(const BalancedMatrix& matrix, MatrixForm form);

  const WeightSource& weights_;
  const Survey& survey_;
  Precision precision_;
  Rounding rounding_;
  std::shared_ptr<Algebra> algebra_;  // Null without moments.
  Balance balance_;
  std::map<std::string, std::shared_ptr<Rounded>> rounded_;  // By the first tensor's name.
  std::shared_ptr<std::uint64_t> kept_bytes_ = std::make_shared<std::uint64_t>();
};

}  // namespace imf
