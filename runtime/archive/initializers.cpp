#include "archive/initializers.hpp"

#include <optional>

namespace imf {

void visit_tensor(ProtoMessage tensor, const InitializerVisitor& visit) {
  using namespace onnx_field;
  constexpr std::size_t kLongestName = 1024, kMostAxes = 8;
  Initializer found;
  while (std::optional<ProtoField> field = tensor.next()) {
    if (field->is_varint(kTensorDims)) {
      tensor.require(found.shape.size() < kMostAxes);
      found.shape.push_back(static_cast<std::int64_t>(field->value));
    } else if (field->is_varint(kTensorType)) {
      tensor.require(field->value <= UINT8_MAX);
      found.type = static_cast<ElementType>(field->value);
    } else if (field->is_bytes(kTensorName)) {
      found.name = field->body.text(kLongestName);
    } else if (field->is_bytes(kTensorData)) {
      found.offset = field->body.offset();
      found.bytes = field->body.size();
      found.read = [&](std::span<std::byte> out) { field->body.read(writable_bytes_of(out)); };
      return visit(found);
    }
  }
}

void visit_initializers(ProtoMessage graph, const InitializerVisitor& visit) {
  while (const std::optional<ProtoField> field = graph.next()) {
    if (field->is_bytes(onnx_field::kGraphInitializer)) visit_tensor(field->body, visit);
  }
}

}  // namespace imf
