// The pieces that a stream has lately seen.
#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace imf {

/// The cache holds two generations. When the young generation is full, the old one is dropped. An
/// old entry that is used before then becomes young again. A value must have a `key` and a size in
/// `bytes`.
template <typename Value>
class PieceCache {
 public:
  void hold_at_most(std::size_t bytes) { generation_bytes_ = bytes / 2; }

  /// Null if the key is not cached.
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
