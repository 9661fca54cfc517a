// Streams a graph out of its zip, hashes it, and walks its protobuf fields without keeping them.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include <future>
#include "archive/zip_members.hpp"
#include "base/meter.hpp"

namespace imf {

/// The zip member is intact, but is not an ONNX graph.
class NotOnnx : public InputError {
 public:
  explicit NotOnnx(const std::string& member)
      : InputError(member, "is not an ONNX graph; export the model again") {}
};

/// The numbers of the fields that are read, from onnx.proto.
namespace onnx_field {
inline constexpr std::uint32_t kModelGraph = 7, kModelMetadata = 14, kEntryKey = 1, kEntryValue = 2;
inline constexpr std::uint32_t kGraphInitializer = 5;
inline constexpr std::uint32_t kTensorDims = 1, kTensorType = 2, kTensorName = 8, kTensorData = 9;
}  // namespace onnx_field

class GraphInput;
struct ProtoField;

/// A stretch of the graph that is read once, in order: as fields, or as bytes.
class ProtoMessage {
 public:
  ProtoMessage(GraphInput& input, std::uint64_t start, std::uint64_t end)
      : input_(&input), next_(start), end_(end) {}

  /// Skips the unread rest of the previous field, and returns the next field. Empty at the end.
  std::optional<ProtoField> next();

  /// The offset in the member of the first unread byte.
  [[nodiscard]] std::uint64_t offset() const { return next_; }
  [[nodiscard]] std::uint64_t size() const { return end_ - next_; }
  void read(std::span<char> out);
  /// Reads all that is left, which must not exceed `limit`.
  std::string text(std::size_t limit);
  /// Throws NotOnnx unless `holds` is true.
  void require(bool holds) const;

 private:
  std::uint64_t read_varint();
  ProtoField read_field();

  GraphInput* input_;
  std::uint64_t next_, end_;
};

struct ProtoField {
  enum class Type : std::uint8_t { varint, fixed64, bytes, group_start, group_end, fixed32 };

  std::uint32_t number = 0;
  Type type = Type::varint;
  std::uint64_t value = 0;  ///< The value of a varint field.
  ProtoMessage body;        ///< The bytes of any other field.

  // To protobuf, a known number with another type is an unknown field.
  [[nodiscard]] bool is_varint(std::uint32_t wanted) const {
    return number == wanted && type == Type::varint;
  }
  [[nodiscard]] bool is_bytes(std::uint32_t wanted) const {
    return number == wanted && type == Type::bytes;
  }
};

class GraphInput {
 public:
  /// `meter` counts the bytes, and must outlive this.
  GraphInput(MemberStream member, const Codecs& codecs, Meter& meter);
  GraphInput(const GraphInput&) = delete;
  GraphInput& operator=(const GraphInput&) = delete;

  /// The zip's name, and the member's.
  [[nodiscard]] const std::string& name() const { return member_.name(); }
  /// The fields of the ModelProto.
  ProtoMessage& model() { return model_; }
  /// From now on, another thread inflates the next piece while this thread hashes and uses the
  /// last.
  void read_ahead() { reads_ahead_ = true; }
  /// Reads what is left, and returns the member's SHA-256. If reading has thrown, so does this.
  std::string finish();

 private:
  friend ProtoMessage;
  void read(std::uint64_t offset, std::span<char> out);
  void inflate_into(std::string& piece);
  bool read_piece();

  MemberStream member_;
  Meter& meter_;
  std::unique_ptr<Hash> hash_;
  ProtoMessage model_;
  std::string piece_, next_piece_;
  std::uint64_t piece_offset_ = 0;
  std::exception_ptr failure_;
  bool reads_ahead_ = false;
  std::future<void> next_is_read_;  // Last, so that it is waited for first.
};

}  // namespace imf
