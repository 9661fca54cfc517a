// Which tokens keep an output valid UTF-8.
#pragma once

#include <span>

namespace imf {

class NextByte {
 public:
  /// `tokens` are bytes, and valid so far.
  explicit NextByte(std::span<const int> tokens);

  /// How many of the tokens belong to an unfinished character.
  [[nodiscard]] std::size_t open_bytes() const { return open_bytes_; }
  /// The only non-byte token that is allowed is the end token, and only between characters.
  [[nodiscard]] bool allows(int token) const;
  /// The first maximum among the tokens that it allows.
  [[nodiscard]] int best_of(std::span<const float> logits) const;

 private:
  std::size_t open_bytes_ = 0;
  int least_ = 0x80, most_ = 0xbf;  // The range of the next continuation byte.
};

}  // namespace imf
