#include "engine/engine.hpp"

#include <algorithm>

#include "base/platform.hpp"

namespace imf {

std::size_t sequences_in_budget(std::size_t floats_each) {
  // A few rows already saturate WebAssembly, so more would only take memory.
  constexpr std::size_t kBudgetBytes = kHasVirtualMemory ? 1 << 30 : 64 << 20;
  constexpr std::size_t kMostSequences = 256;
  return std::clamp<std::size_t>(kBudgetBytes / (sizeof(float) * floats_each), 1, kMostSequences);
}

void fail_for_memory(const std::string& engine_name) {
  throw IoError(engine_name, "out of memory; free some, or lower `batch_size`");
}

}  // namespace imf
