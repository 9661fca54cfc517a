#include "search/next_byte.hpp"

#include <bit>
#include <cstdint>

#include "t5/tokens.hpp"

namespace imf {

NextByte::NextByte(std::span<const int> tokens) {
  for (std::size_t count = 1; count <= tokens.size(); ++count) {
    const auto byte = static_cast<std::uint8_t>(tokens[tokens.size() - count] - kFirstByteToken);
    const auto length = static_cast<std::size_t>(std::countl_one(byte));
    if (length == 1) continue;
    if (length > count) open_bytes_ = count;
    if (open_bytes_ != 1) return;
    // These rule out overlong forms, surrogates and what lies beyond U+10FFFF.
    least_ = byte == 0xe0 ? 0xa0 : byte == 0xf0 ? 0x90 : least_;
    most_ = byte == 0xed ? 0x9f : byte == 0xf4 ? 0x8f : most_;
    return;
  }
}

bool NextByte::allows(int token) const {
  const int byte = token - kFirstByteToken;
  if (open_bytes_ > 0) return byte >= least_ && byte <= most_;
  return token == kEndToken || (byte >= 0 && byte < 0x80) || (byte >= 0xc2 && byte <= 0xf4);
}

int NextByte::best_of(std::span<const float> logits) const {
  int best = -1;
  for (int token = 0; token < kByteVocabulary; ++token) {
    if (allows(token) && (best < 0 || logits[token] > logits[best])) best = token;
  }
  return best;
}

}  // namespace imf
