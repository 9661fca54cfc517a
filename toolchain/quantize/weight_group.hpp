// Stored tensors whose bytes are computed only when they are written.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "t5/stored.hpp"

namespace imf {

/// Owns an array of any type, and shows its bytes.
struct Blob {
  std::shared_ptr<const void> owner;
  std::string_view bytes;

  Blob() = default;
  template <typename T>
  explicit Blob(std::vector<T> values) {
    const auto held = std::make_shared<const std::vector<T>>(std::move(values));
    owner = held;
    bytes = {reinterpret_cast<const char*>(held->data()), held->size() * sizeof(T)};
  }
};

/// Initializers that one computation yields: its blobs, joined, are their bytes in order.
struct WeightGroup {
  std::vector<GraphWeight> tensors;
  std::function<std::vector<Blob>()> produce;
};

}  // namespace imf
