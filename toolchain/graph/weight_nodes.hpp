// How each precision stores weights and multiplies by them. The equations see none of it.
#pragma once

#include <map>

#include "graph/builder.hpp"
#include "quantize/balance.hpp"
#include "quantize/survey.hpp"

namespace imf::graph {

/// The weights of one graph. The weights and the survey must outlive the graph.
class WeightNodes {
 public:
  WeightNodes(Graph& graph, const WeightSource& weights, const Survey& survey, Precision precision);

  /// A norm's weight or a bias, times `factor`, in fp32.
  Value vector(const TensorSpec& spec, float factor = 1);
  /// A [vocab, d_model] table, never quantized.
  Value embedding(const TensorSpec& spec);
  /// x W^T, never quantized.
  Value head(const Value& x, const TensorSpec& spec);
  /// x W^T, for x [batch, seq, inputs].
  Value linear(const Value& x, const TensorSpec& spec);
  /// The same for a feed-forward matrix. These hold most of the weights, and only they go to int4:
  /// attention is small, and far more sensitive.
  Value wide_linear(const Value& x, const TensorSpec& spec);
  /// The same for several W, as one product with their outputs side by side.
  Value stacked_linear(const Value& x, const std::vector<TensorSpec>& specs);

  // With W_h the [d_kv, d_model] rows of head h, and x [batch, heads, seq, *]:
  /// x_h W_h, from d_kv to d_model.
  Value expand_heads(const Value& x, const TensorSpec& spec);
  /// x_h W_h^T, from d_model to d_kv.
  Value project_heads(const Value& x, const TensorSpec& spec);

 private:
  /// One matrix, or one for each head.
  struct Matrices {
    std::string name;
    float largest = 0;
    std::int64_t count = 1, outputs = 0, inputs = 0;
    bool per_head = false;
    std::function<std::vector<float>()> load;  // [count, outputs, inputs]
    std::vector<float> input_factors;

    [[nodiscard]] std::vector<TensorHeader> headers(Type type) const;
  };
  struct QuantizedRows {
    Value values, largest;
  };

  [[nodiscard]] Matrices whole(const TensorSpec& spec) const;
  [[nodiscard]] bool stores_half(float largest) const;
  Value multiply(const Value& x, const Matrices& matrices);
  Value multiply_float(const Value& x, const Matrices& matrices);
  Value multiply_int8(const Value& x, const Matrices& matrices);
  Value multiply_int4(const Value& x, const Matrices& matrices);
  Value rotated(const Value& x, const Matrices& matrices);
  QuantizedRows quantized(const Value& x);
  /// The scalar 1, computed from an input so that constant folding leaves it.
  Value unfoldable_one();

  Graph& graph_;
  const WeightSource& weights_;
  const Survey& survey_;
  Precision precision_;
  Balance balance_;
  Value one_;
  // By value name, so that projections of one input share the work.
  std::map<std::string, Value> rotated_;
  std::map<std::string, QuantizedRows> quantized_;
};

}  // namespace imf::graph
