// A zip member as protobuf's input, with exceptions carried across protobuf's frames.
#pragma once

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <array>
#include <exception>
#include <memory>

#include "archive/zip_reader.hpp"

namespace imf {

class MemberInput : public google::protobuf::io::CopyingInputStream {
 public:
  /// `tap` is called with all the bytes that are read.
  MemberInput(MemberStream stream, Sink tap) : stream_(std::move(stream)), tap_(std::move(tap)) {}

  int Read(void* buffer, int size) override {
    if (thrown_) return -1;
    try {
      const std::size_t count =
          stream_.read({static_cast<char*>(buffer), static_cast<std::size_t>(size)});
      tap_({static_cast<char*>(buffer), count});
      return static_cast<int>(count);
    } catch (...) {
      thrown_ = std::current_exception();
      return -1;
    }
  }

  /// Throws what a read threw, if anything.
  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

  /// Reads what a parser left, so that the tap sees the whole member and its CRC is checked.
  void finish() {
    constexpr int kPieceBytes = 1 << 18;
    const auto piece = std::make_unique_for_overwrite<std::array<char, kPieceBytes>>();
    while (Read(piece->data(), kPieceBytes) > 0) {
    }
    rethrow();
  }

 private:
  MemberStream stream_;
  Sink tap_;
  std::exception_ptr thrown_;
};

}  // namespace imf
