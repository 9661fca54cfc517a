#include "engine/cache.hpp"

#include <algorithm>

namespace imf::native {

void Cache::open(std::size_t first, std::size_t end) {
  const std::size_t count = divide_up(end, kPagePositions);
  owners_.resize(count);
  pages_.resize(count);
  for (std::size_t page = first / kPagePositions; page < count; ++page) {
    // A copy is made and dropped because that synchronizes with another thread's last use of the
    // page. Only reading the count would not.
    if (std::shared_ptr(owners_[page]).use_count() == 2) continue;
    auto fresh = std::make_shared<const Buffer>(page_bytes());
    if (page * kPagePositions < first)
      std::copy_n(pages_[page], page_bytes(), fresh->as<std::byte>());
    pages_[page] = fresh->as<std::byte>();
    owners_[page] = std::move(fresh);
  }
}

}  // namespace imf::native
