// A tensor as a weight file describes it, read only on demand.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace imf {

inline constexpr std::size_t kMaxTensors = 20000;
inline constexpr std::size_t kMaxRank = 8;

struct StoredTensor {
  std::string file;
  std::string name;
  std::string dtype;  ///< By its safetensors name: F32, F16, BF16, I8, ...
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  ///< In elements.
  /// Reads from the tensor's first element on. It is thread-safe.
  std::function<void(std::span<char>)> read_bytes;

  /// Returns the span from the first element to the last, which is more than their count if there
  /// are gaps. Throws on overflow.
  [[nodiscard]] std::uint64_t extent() const;
  /// Throws unless this is a float tensor of the given shape.
  void require(const std::vector<std::int64_t>& expected_shape) const;
  /// The values of a vector or matrix that passed `require`, row by row, as fp32.
  [[nodiscard]] std::vector<float> read() const;
};

using StoredTensors = std::map<std::string, StoredTensor>;

/// The bytes of one element; 0 for a type that we do not know.
std::size_t element_size(const std::string& dtype);

}  // namespace imf
