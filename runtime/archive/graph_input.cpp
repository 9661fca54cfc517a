#include "archive/graph_input.hpp"

#include <algorithm>

namespace imf {

GraphInput::GraphInput(MemberStream member, const Codecs& codecs, Meter& meter)
    : member_(std::move(member)),
      meter_(meter),
      hash_(codecs.sha256()),
      model_(*this, 0, member_.left()) {}

void GraphInput::inflate_into(std::string& piece) {
  // A small piece stays in the CPU cache, but only a large piece is worth starting a thread for.
  piece.resize(std::min<std::uint64_t>(reads_ahead_ ? 1 << 21 : 1 << 17, member_.left()));
  member_.read(piece);
}

bool GraphInput::read_piece() try {
  if (failure_) std::rethrow_exception(failure_);
  piece_offset_ += piece_.size();
  if (next_is_read_.valid()) {
    next_is_read_.get();
    piece_.swap(next_piece_);
  } else {
    inflate_into(piece_);
  }
  if (reads_ahead_ && member_.left() > 0)
    next_is_read_ = std::async(std::launch::async, [this] { inflate_into(next_piece_); });
  hash_->update(piece_);
  meter_.advance(piece_.size());
  return !piece_.empty();
} catch (...) {
  failure_ = std::current_exception();
  throw;
}

void GraphInput::read(std::uint64_t offset, std::span<char> out) {
  while (!out.empty()) {
    while (offset >= piece_offset_ + piece_.size()) model_.require(read_piece());
    const std::size_t count = piece_.copy(out.data(), out.size(), offset - piece_offset_);
    offset += count;
    out = out.subspan(count);
  }
}

std::string GraphInput::finish() {
  while (read_piece()) {
  }
  return hash_->hex();
}

void ProtoMessage::require(bool holds) const {
  if (!holds) throw NotOnnx(input_->name());
}

void ProtoMessage::read(std::span<char> out) {
  require(out.size() <= size());
  input_->read(next_, out);
  next_ += out.size();
}

std::string ProtoMessage::text(std::size_t limit) {
  require(size() <= limit);
  std::string bytes(size(), '\0');
  read(bytes);
  return bytes;
}

std::uint64_t ProtoMessage::read_varint() {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    char byte = 0;
    require(shift < 64);
    read({&byte, 1});
    value |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
    if ((byte & 0x80) == 0) return value;
  }
}

ProtoField ProtoMessage::read_field() {
  using enum ProtoField::Type;
  const auto tag = static_cast<std::uint32_t>(read_varint());
  const auto type = static_cast<ProtoField::Type>(tag & 7U);
  require(tag >> 3U != 0 && type <= fixed32);
  const std::uint64_t value = type == varint || type == bytes ? read_varint() : 0;
  const std::uint64_t length = type == bytes     ? value
                               : type == fixed64 ? 8
                               : type == fixed32 ? 4
                                                 : 0;
  require(length <= size());
  next_ += length;
  return {tag >> 3U, type, value, ProtoMessage(*input_, next_ - length, next_)};
}

std::optional<ProtoField> ProtoMessage::next() {
  // ONNX has no protobuf groups, so every field inside a group is unknown.
  for (std::int64_t depth = 0; size() > 0;) {
    const ProtoField field = read_field();
    depth += field.type == ProtoField::Type::group_start ? 1 : 0;
    if (depth == 0 && field.type != ProtoField::Type::group_end) return field;
    depth -= field.type == ProtoField::Type::group_end ? 1 : 0;
    require(depth >= 0);
  }
  return std::nullopt;
}

}  // namespace imf
