// A graph's precision, from what it holds and not from what its zip says.
#pragma once

#include <optional>

#include "imf/common.hpp"

namespace onnx {
class NodeProto;
class TensorProto;
}  // namespace onnx

namespace imf {

class PrecisionCensus {
 public:
  void add(const onnx::TensorProto& tensor);
  void add(const onnx::NodeProto& node);
  /// Returns the coarsest precision in use, or nothing if there were no matrices.
  [[nodiscard]] std::optional<Precision> precision() const;

 private:
  Precision coarsest_ = Precision::fp32;
  double floats_ = 0, bytes_ = 0;  // The elements of matrices.
};

}  // namespace imf
