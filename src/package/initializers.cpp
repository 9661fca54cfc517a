#include "package/initializers.hpp"

#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include "package/member_input.hpp"
#include "support/digest.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

class InitializerReader {
 public:
  InitializerReader(MemberInput& input, std::string name, std::size_t size,
                    const std::function<void(const Initializer&)>& visit)
      : buffered_(&input, kPieceBytes), fields_(&buffered_), name_(std::move(name)), visit_(visit) {
    std::ignore = fields_.PushLimit(static_cast<int>(size));
  }

  void read_model() {
    each_message(onnx::ModelProto::kGraphFieldNumber, [&] {
      each_message(onnx::GraphProto::kInitializerFieldNumber, [&] { read_tensor(); });
    });
  }

  /// Passes on only the large initializers, and copies all else.
  std::string copy_model() {
    using Out = google::protobuf::io::CodedOutputStream;
    constexpr int kGraph = onnx::ModelProto::kGraphFieldNumber,
                  kTensor = onnx::GraphProto::kInitializerFieldNumber;
    const auto copy_tensor = [&](Out& out) {
      if (fields_.BytesUntilLimit() > kLargestCopiedTensor) return read_tensor();
      std::string tensor;
      require(fields_.ReadString(&tensor, fields_.BytesUntilLimit()));
      Wire::WriteBytes(kTensor, tensor, &out);
    };
    return copy_fields(kGraph, [&](Out& out) {
      Wire::WriteBytes(kGraph, copy_fields(kTensor, copy_tensor), &out);
    });
  }

 private:
  using Wire = google::protobuf::internal::WireFormatLite;
  static constexpr int kPieceBytes = 1 << 17;
  static constexpr int kLongestName = 1024, kMostAxes = 8;
  static constexpr int kLargestCopiedTensor = 1 << 13, kLargestCopy = 64 << 20;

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

  template <typename Read>
  void each_message(int field, const Read& read) {
    while (const std::uint32_t tag = fields_.ReadTag()) {
      if (tag == tag_of(field, Wire::WIRETYPE_LENGTH_DELIMITED)) {
        within_field(read);
      } else {
        require(Wire::SkipField(&fields_, tag));
      }
    }
  }

  /// `rewrite` reads each field of that number, and writes what is to take its place.
  template <typename Rewrite>
  std::string copy_fields(int field, const Rewrite& rewrite) {
    std::string bytes;
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream out(&stream);
    while (const std::uint32_t tag = fields_.ReadTag()) {
      if (tag == tag_of(field, Wire::WIRETYPE_LENGTH_DELIMITED)) {
        within_field([&] { rewrite(out); });
      } else {
        require(Wire::SkipField(&fields_, tag, &out));
      }
      if (out.ByteCount() > kLargestCopy)
        refuse(name_, "its nodes pass the limit of {} bytes; export the model again", kLargestCopy);
    }
    out.Trim();
    return {bytes};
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
          tensor.offset = fields_.CurrentPosition();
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
};

/// The digest is checked at the end, and its fault is thrown in place of any InputError of `read`.
void read_checked(const Package& package, const ZipEntry& graph, Meter& meter,
                  const std::function<void(MemberInput&, std::string name)>& read) {
  package.check_size(graph);
  Digest digest;
  MemberInput input(package.zip().open(graph, ZipReader::Form::inflated_quickly),
                    [&](std::string_view piece) {
                      digest.update(piece);
                      meter.advance(piece.size());
                    });
  std::exception_ptr fault;
  try {
    read(input, package.zip().name() + ": " + graph.name);
  } catch (const InputError&) {
    fault = std::current_exception();
  }
  input.finish();
  package.check_digest(graph, digest.hex());
  if (fault) std::rethrow_exception(fault);
}

}  // namespace

void stream_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                         const std::function<void(const Initializer&)>& visit) {
  read_checked(package, graph, meter, [&](MemberInput& input, std::string name) {
    InitializerReader(input, std::move(name), graph.size, visit).read_model();
  });
}

std::string stream_large_initializers(const Package& package, const ZipEntry& graph, Meter& meter,
                                      const std::function<void(const Initializer&)>& visit) {
  std::string rest;
  read_checked(package, graph, meter, [&](MemberInput& input, std::string name) {
    rest = InitializerReader(input, std::move(name), graph.size, visit).copy_model();
  });
  return rest;
}

}  // namespace imf
