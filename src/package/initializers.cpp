#include "package/initializers.hpp"

#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <algorithm>

#include "package/member_input.hpp"
#include "support/digest.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

class InitializerReader {
 public:
  InitializerReader(MemberInput& input, std::string name, std::size_t size,
                    const std::function<void(const Initializer&)>& visit,
                    const std::function<void(GraphNode)>& visit_node)
      : buffered_(&input, kPieceBytes),
        fields_(&buffered_),
        name_(std::move(name)),
        visit_(visit),
        visit_node_(visit_node) {
    std::ignore = fields_.PushLimit(static_cast<int>(size));
  }

  GraphRecord read_model() {
    GraphRecord record;
    each_message([&](int field) {
      if (field == onnx::ModelProto::kGraphFieldNumber) read_graph();
      if (field != onnx::ModelProto::kMetadataPropsFieldNumber || !visit_node_) return;
      const auto property = read_whole<onnx::StringStringEntryProto>();
      record.add(property.key(), property.value());
    });
    return record;
  }

 private:
  using Wire = google::protobuf::internal::WireFormatLite;
  static constexpr int kPieceBytes = 1 << 17;
  static constexpr int kLongestName = 1024, kMostAxes = 8, kLargestMessage = 16 << 20;

  static constexpr std::uint32_t tag_of(int field, Wire::WireType type) {
    return Wire::MakeTag(field, type);
  }

  void require(bool holds) const {
    if (!holds) refuse(name_, "is not an ONNX graph; export the model again");
  }

  int read_length(int most = INT32_MAX) {
    int length = 0;
    require(fields_.ReadVarintSizeAsInt(&length) &&
            length <= std::min(most, fields_.BytesUntilLimit()));
    return length;
  }

  template <typename Read>
  void within_field(const Read& read) {
    const auto outer = fields_.PushLimit(read_length());
    read();
    require(fields_.Skip(fields_.BytesUntilLimit()));
    fields_.PopLimit(outer);
  }

  /// `read` takes each one's field number. What it leaves is passed over.
  template <typename Read>
  void each_message(const Read& read) {
    while (const std::uint32_t tag = fields_.ReadTag()) {
      if (Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED) {
        within_field([&] { read(Wire::GetTagFieldNumber(tag)); });
      } else {
        require(Wire::SkipField(&fields_, tag));
      }
    }
  }

  template <typename Message>
  Message read_whole() {
    Message message;
    require(fields_.BytesUntilLimit() <= kLargestMessage && message.ParseFromCodedStream(&fields_));
    return message;
  }

  void read_graph() {
    each_message([&](int field) {
      if (field == onnx::GraphProto::kInitializerFieldNumber) read_tensor();
      if (field == onnx::GraphProto::kNodeFieldNumber && visit_node_) read_node();
    });
  }

  void read_node() {
    const auto node = read_whole<onnx::NodeProto>();
    if (!node.op_type().starts_with("Constant") || node.attribute_size() != 1 ||
        node.output_size() != 1) {
      return visit_node_({.name = node.name(),
                          .op = node.op_type(),
                          .inputs = {node.input().begin(), node.input().end()},
                          .outputs = {node.output().begin(), node.output().end()}});
    }
    const onnx::TensorProto& value = node.attribute(0).t();
    std::string_view raw = value.raw_data();
    visit_({.name = node.output(0),
            .type = static_cast<ElementType>(std::clamp(value.data_type(), 0, UINT8_MAX)),
            .shape = {value.dims().begin(), value.dims().end()},
            .bytes = raw.size(),
            .read = [&](std::span<std::byte> out) {
              require(out.size() <= raw.size());
              raw.remove_prefix(raw.copy(reinterpret_cast<char*>(out.data()), out.size()));
            }});
  }

  void read_tensor() {
    using Tensor = onnx::TensorProto;
    Initializer tensor;
    tensor.read = [&](std::span<std::byte> out) {
      require(fields_.ReadRaw(out.data(), static_cast<int>(out.size())));
    };
    for (std::uint64_t number = 0; const std::uint32_t tag = fields_.ReadTag();) {
      if (tag == tag_of(Tensor::kDimsFieldNumber, Wire::WIRETYPE_VARINT)) {
        require(fields_.ReadVarint64(&number) && tensor.shape.size() < kMostAxes);
        tensor.shape.push_back(static_cast<std::int64_t>(number));
      } else if (tag == tag_of(Tensor::kDataTypeFieldNumber, Wire::WIRETYPE_VARINT)) {
        require(fields_.ReadVarint64(&number) && number <= UINT8_MAX);
        tensor.type = static_cast<ElementType>(number);
      } else if (tag == tag_of(Tensor::kNameFieldNumber, Wire::WIRETYPE_LENGTH_DELIMITED)) {
        require(fields_.ReadString(&tensor.name, read_length(kLongestName)));
      } else if (tag == tag_of(Tensor::kRawDataFieldNumber, Wire::WIRETYPE_LENGTH_DELIMITED)) {
        return within_field([&] {
          tensor.bytes = fields_.BytesUntilLimit();
          visit_(tensor);
        });
      } else {
        require(Wire::SkipField(&fields_, tag));
      }
    }
  }

  google::protobuf::io::CopyingInputStreamAdaptor buffered_;
  google::protobuf::io::CodedInputStream fields_;
  std::string name_;
  const std::function<void(const Initializer&)>& visit_;
  const std::function<void(GraphNode)>& visit_node_;
};

}  // namespace

void stream_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                         const std::function<void(const Initializer&)>& visit) {
  stream_graph(package, graph, meter, visit, {});
}

GraphRecord stream_graph(const Package& package, const ZipEntry& graph, Meter& meter,
                         const std::function<void(const Initializer&)>& visit,
                         const std::function<void(GraphNode)>& visit_node) {
  package.check_size(graph);
  Digest digest;
  MemberInput input(package.zip().open(graph, ZipReader::Form::inflated_quickly),
                    [&](std::string_view piece) {
                      digest.update(piece);
                      meter.advance(piece.size());
                    });
  std::exception_ptr fault;
  GraphRecord record;
  try {
    record = InitializerReader(input, package.zip().name() + ": " + graph.name, graph.size, visit,
                               visit_node)
                 .read_model();
  } catch (const InputError&) {
    fault = std::current_exception();
  }
  input.finish();
  package.check_digest(graph, digest.hex());
  if (fault) std::rethrow_exception(fault);
  return record;
}

}  // namespace imf
