#include "engine/engine.hpp"

#include <algorithm>

namespace imf {

std::size_t sequences_in_budget(std::size_t floats_each) {
  constexpr std::size_t kBudgetBytes = 1 << 30;
  constexpr std::size_t kMostSequences = 256;
  return std::clamp<std::size_t>(kBudgetBytes / (sizeof(float) * floats_each), 1, kMostSequences);
}

}  // namespace imf
