// Keys and values, in pages that forks share until one of them writes.
#pragma once

#include <memory>
#include <vector>

#include "kernels/kernels.hpp"

namespace imf::native {

class Cache {
 public:
  /// A page holds `kPagePositions` positions of each of `heads` heads, those of all layers.
  Cache(std::size_t heads, std::size_t d_kv) : heads_(heads), d_kv_(d_kv) {}

  /// Makes these positions writable, and drops any pages after them.
  void open(std::size_t first, std::size_t end);
  /// Copies a head's key and value for one of those positions, which are written in order.
  void write(std::size_t head, std::size_t position, const float* key, const float* value) const;

  [[nodiscard]] float* const* pages() const { return pages_.data(); }
  [[nodiscard]] std::size_t offset_of(std::size_t head) const { return head * head_floats(d_kv_); }

 private:
  std::size_t heads_, d_kv_;
  std::vector<std::shared_ptr<const Buffer>> owners_;
  std::vector<float*> pages_;
};

}  // namespace imf::native
