// Raw deflate streams (RFC 1951) whose bytes depend on the input alone. ISA-L's depend on the CPU
// too, and zlib-ng or libdeflate would make an int8 export take about half as long again.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace imf {

class Deflater {
 public:
  /// `input` returns the next piece, valid until its next call, and nothing at the end. With
  /// `pieces_differ`, each large piece gets a Huffman code of its own, so the bytes depend on the
  /// pieces' sizes too.
  explicit Deflater(std::function<std::string_view()> input, bool pieces_differ = false);

  /// The next piece, valid until the next call. Empty at the end.
  std::string_view next();
  /// Returns the CRC of all the input so far.
  [[nodiscard]] std::uint32_t crc() const { return crc_; }

 private:
  void fill_block();

  std::function<std::string_view()> input_;
  bool pieces_differ_;
  std::string_view unread_;
  std::string block_, output_;
  bool has_ended_ = false, is_large_piece_ = false;
  std::uint32_t crc_ = 0;
  // The bits of the last block that did not fill a byte.
  std::uint64_t loose_bits_ = 0;
  unsigned loose_count_ = 0;
};

}  // namespace imf
