// How a graph multiplies by each form of stored weights. The equations see none of it.
#pragma once

#include <map>
#include <string>

#include "graph/builder.hpp"
#include "quantize/quantized_model.hpp"

namespace imf::graph {

class WeightNodes {
 public:
  explicit WeightNodes(Graph& graph) : graph_(graph) {}

  /// The one tensor of a group, in fp32.
  Value table(const WeightGroup& group);
  /// x W^T, for x [batch, seq, inputs]. With a matrix for each head, x is [batch, heads, seq,
  /// inputs].
  Value multiply(const Value& x, const StoredMatrix& matrix);

 private:
  struct QuantizedRows {
    Value values, largest;
  };

  Value multiply_float(const Value& x, const StoredMatrix& matrix);
  Value multiply_int8(const Value& x, const StoredMatrix& matrix);
  Value multiply_int4(const Value& x, const StoredMatrix& matrix);
  Value rotated(const Value& x, const StoredMatrix& matrix);
  QuantizedRows quantized(const Value& x);
  /// The scalar 1, computed from an input so that constant folding leaves it.
  Value unfoldable_one();

  Graph& graph_;
  Value one_;
  // By value name, so that projections of one input share the work.
  std::map<std::string, Value> rotated_;
  std::map<std::string, QuantizedRows> quantized_;
};

}  // namespace imf::graph
