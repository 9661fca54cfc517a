// The pieces that a stream has lately seen.
#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace imf {

/// It holds two generations. When the young one is full, the old one is dropped, and an entry that
/// is used in between is young again. A value has the `key` and the `bytes` that it is kept by.
template <typename Value>
class PieceCache {
 public:
  void hold_at_most(std::size_t bytes) { generation_bytes_ = bytes / 2; }

  /// Null if it has none.
  std::shared_ptr<Value> find(std::string_view key) {
    if (const auto young = young_.find(key); young != young_.end()) return young->second;
    const auto old = old_.find(key);
    if (old == old_.end()) return nullptr;
    const std::shared_ptr<Value> value = old->second;
    add(value);
    return value;
  }

  void add(const std::shared_ptr<Value>& value) {
    if (young_bytes_ + value->bytes > generation_bytes_) {
      old_ = std::exchange(young_, {});
      young_bytes_ = 0;
    }
    young_bytes_ += value->bytes;
    young_.emplace(value->key, value);
  }

 private:
  std::unordered_map<std::string_view, std::shared_ptr<Value>> young_, old_;
  std::size_t generation_bytes_ = 0, young_bytes_ = 0;
};

}  // namespace imf
