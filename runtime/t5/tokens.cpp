#include "t5/tokens.hpp"

#include "base/errors.hpp"
#include "unicode/utf8.hpp"

namespace imf {

Tokens tokenize(std::string_view text) {
  Tokens tokens;
  tokens.reserve(text.size() + 1);
  for (const char byte : text) tokens.push_back(static_cast<unsigned char>(byte) + kFirstByteToken);
  tokens.push_back(kEndToken);
  return tokens;
}

std::string detokenize(std::span<const int> tokens) {
  std::string bytes;
  for (const int token : tokens) {
    if (token == kEndToken) break;
    if (token >= kFirstByteToken) bytes += static_cast<char>((token - kFirstByteToken) % 256);
  }
  return repair_utf8(bytes);
}

void check_prefix(std::string_view prefix) {
  if (prefix.size() > kLongestPrefix || !is_utf8(prefix))
    throw UsageError(
        fmt::format("`prefix` must be UTF-8 text of at most {} bytes", kLongestPrefix));
}

Tokens shift_right(const Tokens& tokens) {
  Tokens shifted = tokens;
  shifted.insert(shifted.begin(), kPadToken);
  shifted.pop_back();
  return shifted;
}

}  // namespace imf
