// The KV cache: keys and values, in pages that forked sequences share by copy-on-write.
#pragma once

#include <memory>
#include <vector>

#include "kernels/kernels.hpp"

namespace imf::native {

class Cache {
 public:
  /// A page holds `kPagePositions` positions for each head. `heads` counts the heads of all layers.
  Cache(std::size_t heads, HeadLayout layout) : heads_(heads), layout_(layout) {}

  /// Makes these positions writable, and drops any pages after them.
  void open(std::size_t first, std::size_t end);

  [[nodiscard]] HeadLayout layout() const { return layout_; }
  [[nodiscard]] std::byte* const* pages() const { return pages_.data(); }
  [[nodiscard]] std::size_t offset_of(std::size_t head) const { return head * layout_.bytes(); }
  [[nodiscard]] std::size_t page_bytes() const { return offset_of(heads_); }

 private:
  std::size_t heads_;
  HeadLayout layout_;
  std::vector<std::shared_ptr<const Buffer>> owners_;
  std::vector<std::byte*> pages_;
};

}  // namespace imf::native
