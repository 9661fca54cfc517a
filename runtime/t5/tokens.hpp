// ByT5's byte table.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace imf {

using Tokens = std::vector<int>;

inline constexpr int kPadToken = 0;
inline constexpr int kEndToken = 1;
inline constexpr int kFirstByteToken = 3;
inline constexpr int kByteVocabulary = kFirstByteToken + 256;
inline constexpr std::size_t kLongestPrefix = 256;

/// The text's bytes as ids, and the end token.
Tokens tokenize(std::string_view text);
std::string detokenize(std::span<const int> tokens);
/// Throws UsageError for a prefix that is not UTF-8, or is too long.
void check_prefix(std::string_view prefix);
/// What the decoder is fed so that it predicts `tokens`: the start token, then all but the last.
Tokens shift_right(const Tokens& tokens);

}  // namespace imf
