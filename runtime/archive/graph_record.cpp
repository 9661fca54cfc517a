#include "archive/graph_record.hpp"

#include "archive/names.hpp"
#include "base/json.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"

namespace imf {

void GraphRecord::add(const std::string& key, const std::string& value) {
  if (key == kWeightsKey && is_hex(value, kSha256Digits)) weights_sha256 = value;
  if (key == kLayoutKey) layout = value;
  if (key != kConfigKey) return;
  config = value;
  const Json fields = Json::parse(value, nullptr, /*allow_exceptions=*/false);
  prefix = text_member(fields, "prefix");
  any_past_shape = member(fields, "any_past_shape") == true;
}

GraphRecord read_graph_record(GraphInput& input, std::optional<ProtoMessage>* graph) {
  using namespace onnx_field;
  constexpr std::size_t kLongestEntry = 1 << 20;
  GraphRecord record;
  try {
    while (std::optional<ProtoField> field = input.model().next()) {
      if (field->is_bytes(kModelGraph) && !record.weights_sha256.empty()) {
        if (graph != nullptr) *graph = field->body;
        break;
      }
      if (!field->is_bytes(kModelMetadata) || field->body.size() > kLongestEntry) continue;
      std::string key, value;
      while (std::optional<ProtoField> part = field->body.next()) {
        if (part->is_bytes(kEntryKey)) key = part->body.text(kLongestEntry);
        if (part->is_bytes(kEntryValue)) value = part->body.text(kLongestEntry);
      }
      record.add(key, value);
    }
  } catch (const NotOnnx&) {
    return record;  // Whoever runs or validates the graph says what is wrong with it.
  }
  return record;
}

GraphRecord read_graph_record(const Archive& archive, const ZipEntry& entry, Meter& meter) {
  // These bytes must not count toward the caller's progress.
  Meter uncounted([&](std::string_view, std::uint64_t, std::uint64_t) { meter.tick(); }, "", 0);
  GraphInput input(archive.zip().open(entry, archive.codecs()), archive.codecs(), uncounted);
  return read_graph_record(input);
}

GraphRecord read_encoder_record(const Archive& archive, const Progress& progress) {
  Meter meter(progress, "reading the encoder's record", 0);
  return read_graph_record(archive, archive.encoder(), meter);
}

}  // namespace imf
