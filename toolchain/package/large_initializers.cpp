#include "package/large_initializers.hpp"

#include "base/errors.hpp"

namespace imf {
namespace {

void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out += static_cast<char>(value | 0x80U);
  out += static_cast<char>(value);
}

/// Copies a message. `take` gives the bytes of each field that has any, or nothing to drop it.
template <typename Take>
std::string copy_fields(ProtoMessage message, const std::string& name, const Take& take) {
  constexpr std::size_t kLargestCopy = 64 << 20;
  std::string out;
  while (std::optional<ProtoField> field = message.next()) {
    const std::optional<std::string> body = take(*field, [&] {
      if (out.size() + field->body.size() <= kLargestCopy) return field->body.text(kLargestCopy);
      refuse(name, "its nodes pass the limit of {} bytes; export the model again", kLargestCopy);
    });
    if (!body) continue;
    append_varint(out, field->number << 3U | static_cast<std::uint32_t>(field->type));
    if (field->type == ProtoField::Type::varint) append_varint(out, field->value);
    if (field->type == ProtoField::Type::bytes) append_varint(out, body->size());
    out += *body;
  }
  return out;
}

}  // namespace

std::string stream_large_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                                      const InitializerVisitor& visit) {
  using namespace onnx_field;
  // A list of scales takes up to 16 kB. It has no raw data, so it is lost unless it is copied.
  constexpr std::size_t kLargestCopiedTensor = 1 << 15;
  const auto unless_large = [&](const ProtoField& field, const auto& copy) {
    if (!field.is_bytes(kGraphInitializer) || field.body.size() <= kLargestCopiedTensor)
      return std::optional(copy());
    visit_tensor(field.body, visit);
    return std::optional<std::string>();
  };
  std::string rest;
  package.walk_graph(graph, meter, [&](GraphInput& input) {
    rest = copy_fields(input.model(), input.name(), [&](const ProtoField& field, const auto& copy) {
      return field.is_bytes(kModelGraph) ? copy_fields(field.body, input.name(), unless_large)
                                         : copy();
    });
  });
  return rest;
}

}  // namespace imf
