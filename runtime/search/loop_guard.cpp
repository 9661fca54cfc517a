#include "search/loop_guard.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "t5/tokens.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

constexpr std::size_t kTokenWindow = 24;
constexpr std::size_t kEchoStride = 8, kEchoCharacters = 16, kEchoes = 3;

bool ends_in_echo(std::span<const int> tokens) {
  const std::u32string text = code_points(detokenize(tokens));
  if (text.size() < kEchoes * kEchoCharacters) return false;
  const std::u32string ending = text.substr(text.size() - kEchoCharacters);
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(ending, at)) != std::u32string::npos;
       at += kEchoCharacters)
    ++count;
  return count >= kEchoes;
}

}  // namespace

bool LoopGuard::stops(std::span<const int> tokens) {
  decimals_ += fmt::format("{}{}", decimals_.empty() ? "" : ",", tokens.back());
  if (tokens.size() >= 2 * kTokenWindow) {
    // This compares digits, so 35 matches the end of 135 too. Golden files depend on that.
    const std::string window = fmt::to_string(fmt::join(tokens.last(kTokenWindow), ","));
    if (decimals_.find(window) < decimals_.size() - window.size()) return true;
  }
  return tokens.size() % kEchoStride == 0 && ends_in_echo(tokens);
}

bool loop_guard_cuts(std::span<const int> tokens) {
  LoopGuard guard;
  for (std::size_t length = 1; length < tokens.size(); ++length) {
    if (guard.stops(tokens.first(length))) return true;
  }
  return false;
}

}  // namespace imf
