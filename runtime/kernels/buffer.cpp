#include "kernels/buffer.hpp"

#include <algorithm>
#include <new>

#include "base/platform.hpp"

namespace imf::native {

Buffer::Buffer(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t alignment = kHasVirtualMemory && bytes >= kHugePage ? kHugePage : kCacheLine;
  size_ = round_up(std::max<std::size_t>(bytes, 1), alignment);
  // glibc's aligned_alloc gives a block's slack to small allocations. While those live, the freed
  // block is too short for the next request of its size, so the heap would grow with every cached
  // answer.
  std::size_t space = size_ + alignment;
  memory_.reset(std::malloc(space));
  if (!memory_) throw std::bad_alloc();
  start_ = memory_.get();
  std::align(alignment, size_, start_, space);
  if (alignment == kHugePage) prefer_huge_pages(start_, size_);
}

// Packing pads each matrix, so a chunk has room for twice the stored bytes.
Arena::Arena(std::uint64_t stored_bytes) {
  chunk_bytes_ = kHasVirtualMemory ? std::min<std::uint64_t>(chunk_bytes_, 2 * stored_bytes) : 0;
}

std::byte* Arena::take(std::size_t bytes) {
  bytes = round_up(bytes, kCacheLine);
  if (chunks_.empty() || used_ + bytes > chunks_.back().size()) {
    chunks_.emplace_back(std::max(bytes, chunk_bytes_));
    used_ = 0;
  }
  used_ += bytes;
  taken_ += bytes;
  return chunks_.back().as<std::byte>() + used_ - bytes;
}

}  // namespace imf::native
