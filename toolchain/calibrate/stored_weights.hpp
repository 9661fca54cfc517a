// The weights that are rounded together, each with a grid of its own.
#pragma once

#include <cstdint>
#include <vector>

#include "t5/stored.hpp"

namespace imf {

enum class WeightRole : std::uint8_t { embedding, head, attention, feed_forward };

/// A matrix or a table, as a zip stores it.
struct StoredWeights {
  MatrixSpec spec;
  std::vector<TensorSpec> parts;  ///< The tensors whose rows it stacks.
  WeightRole role = WeightRole::attention;
  bool is_in_decoder = false;  ///< If so, each decoder graph has a copy.

  [[nodiscard]] bool is_table() const {
    return role == WeightRole::embedding || role == WeightRole::head;
  }
};

std::vector<StoredWeights> stored_weights(const Layout& layout);

}  // namespace imf
