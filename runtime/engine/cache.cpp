#include "engine/cache.hpp"

#include <algorithm>

namespace imf::native {

void Cache::open(std::size_t first, std::size_t end) {
  const std::size_t count = divide_up(end, kPagePositions);
  const std::size_t floats = offset_of(heads_);
  owners_.resize(count);
  pages_.resize(count);
  for (std::size_t page = first / kPagePositions; page < count; ++page) {
    // Unlike reading the count, making a copy and dropping it waits for another thread's last use.
    if (std::shared_ptr(owners_[page]).use_count() == 2) continue;
    auto fresh = std::make_shared<const Buffer>(floats * sizeof(float));
    if (page * kPagePositions < first) std::copy_n(pages_[page], floats, fresh->as<float>());
    pages_[page] = fresh->as<float>();
    owners_[page] = std::move(fresh);
  }
}

void Cache::write(std::size_t head, std::size_t position, const float* key,
                  const float* value) const {
  constexpr std::size_t kGroup = 16;
  float* const keys = pages_[position / kPagePositions] + offset_of(head);
  const std::size_t slot = position % kPagePositions;
  // The kernels read a page's unused keys too, and leftovers could be slow, subnormal numbers.
  if (slot == 0) std::fill_n(keys, d_kv_ * kPagePositions, 0.0F);
  for (std::size_t i = 0; i < d_kv_; ++i) keys[i * kPagePositions + slot] = key[i];
  float* values = keys + d_kv_ * kPagePositions + slot * kGroup;
  for (std::size_t i = 0; i < d_kv_; i += kGroup, values += kGroup * kPagePositions) {
    if (i + kGroup <= d_kv_) {
      std::copy_n(value + i, kGroup, values);
    } else {
      std::fill(std::copy(value + i, value + d_kv_, values), values + kGroup, 0.0F);
    }
  }
}

}  // namespace imf::native
