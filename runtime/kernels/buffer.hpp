// Memory that is aligned for vectors, and is not cleared.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

namespace imf::native {

inline constexpr std::size_t kCacheLine = 64;

constexpr std::size_t divide_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit;
}
constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return divide_up(value, unit) * unit;
}

class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes);

  [[nodiscard]] std::size_t size() const { return size_; }
  template <typename T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(start_);
  }
  /// Room for `count` values. Growing loses the contents.
  template <typename T>
  T* hold(std::size_t count) {
    if (count * sizeof(T) > size_) *this = Buffer(count * sizeof(T));
    return as<T>();
  }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::unique_ptr<void, Free> memory_;
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

/// Lays weights end to end, so that small matrices are on huge pages too, and prefetching past the
/// end of one matrix reaches the next.
class Arena {
 public:
  Arena() = default;
  /// `stored_bytes` is the size of the weights as they are stored.
  explicit Arena(std::uint64_t stored_bytes);

  std::byte* take(std::size_t bytes);
  [[nodiscard]] std::size_t taken() const { return taken_; }

 private:
  std::size_t chunk_bytes_ = 128 << 20;  ///< What is never touched takes no memory.
  std::vector<Buffer> chunks_;
  std::size_t used_ = 0, taken_ = 0;  ///< The bytes in use in the last chunk, and in all chunks.
};

}  // namespace imf::native
