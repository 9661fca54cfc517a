#include "package/graph_record.hpp"

#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include "format/names.hpp"
#include "package/member_input.hpp"
#include "support/digest.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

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

GraphRecord read_graph_record(MemberInput& input) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CopyingInputStreamAdaptor buffered(&input);
  google::protobuf::io::CodedInputStream fields(&buffered);
  GraphRecord record;
  while (const std::uint32_t tag = fields.ReadTag()) {
    // To protobuf, a known number with another wire type is an unknown field.
    const bool is_message = Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED;
    const int field = is_message ? Wire::GetTagFieldNumber(tag) : 0;
    if (field == onnx::ModelProto::kGraphFieldNumber && !record.weights_sha256.empty()) break;
    if (field == onnx::ModelProto::kMetadataPropsFieldNumber) {
      onnx::StringStringEntryProto property;
      if (!Wire::ReadMessage(&fields, &property)) break;
      record.add(property.key(), property.value());
    } else if (!Wire::SkipField(&fields, tag)) {
      break;
    }
  }
  input.rethrow();
  return record;
}

GraphRecord read_graph_record(const ZipReader& zip, const ZipEntry& entry, Meter& meter) {
  MemberInput input(zip.open(entry, ZipReader::Form::inflated_quickly),
                    [&](std::string_view) { meter.tick(); });
  return read_graph_record(input);
}

GraphRecord read_encoder_record(const Package& package, const Progress& progress) {
  Meter meter(progress, "reading the encoder's record", 0);
  return read_graph_record(package.zip(), package.encoder(), meter);
}

}  // namespace imf
