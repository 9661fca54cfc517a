// The rule by which the TypeScript runtime and the Python tool stop an output that repeats itself.
#pragma once

#include <span>
#include <string>

namespace imf {

class LoopGuard {
 public:
  /// Whether decoding stops here. Each call takes the same output, one token longer.
  bool stops(std::span<const int> tokens);

 private:
  std::string decimals_;  ///< The tokens, joined by commas.
};

/// Whether the guard would stop an output before it has all these tokens.
bool loop_guard_cuts(std::span<const int> tokens);

}  // namespace imf
