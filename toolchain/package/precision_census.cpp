#include "package/precision_census.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "archive/names.hpp"

namespace imf {

using onnx::TensorProto;

void PrecisionCensus::add(const TensorProto& tensor) {
  if (tensor.dims_size() < 2) return;
  double count = 1;
  for (const std::int64_t size : tensor.dims()) count *= static_cast<double>(size);
  const int type = tensor.data_type();
  const bool is_half = type == TensorProto::FLOAT16 || type == TensorProto::BFLOAT16;
  if (is_half) coarsest_ = std::max(coarsest_, Precision::fp16);
  if (is_half || type == TensorProto::FLOAT) floats_ += count;
  if (type == TensorProto::INT8 || type == TensorProto::UINT8) bytes_ += count;
}

void PrecisionCensus::add(const onnx::NodeProto& node) {
  const std::string& op = node.op_type();
  const bool casts_to_half =
      op == "Cast" && std::ranges::any_of(node.attribute(), [](const auto& attribute) {
        return attribute.name() == "to" && attribute.i() == TensorProto::FLOAT16;
      });
  if (casts_to_half) coarsest_ = std::max(coarsest_, Precision::fp16);
  if (op == "MatMulInteger" || op == "QLinearMatMul" || op == "DequantizeLinear")
    coarsest_ = std::max(coarsest_, Precision::int8);
  if (op == kInt4Operator) coarsest_ = Precision::int4;
}

std::optional<Precision> PrecisionCensus::precision() const {
  if (floats_ + bytes_ == 0) return std::nullopt;
  // Without integer operators, a few 8-bit elements are a mask, and many are weights that a Cast
  // widens.
  return bytes_ > floats_ ? std::max(coarsest_, Precision::int8) : coarsest_;
}

}  // namespace imf
