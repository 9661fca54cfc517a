#include "tensors/stored_tensor.hpp"

#include <algorithm>
#include <bit>

#include "base/cpu.hpp"
#include "base/errors.hpp"
#include "base/file.hpp"

namespace imf {
namespace {

// A view with wider gaps than this would make us read far more than we keep.
constexpr std::uint64_t kMaxExtentPerElement = 4;
constexpr std::uint64_t kAlwaysReadableExtent = 1 << 24;

template <typename Stored, typename Convert>
std::vector<float> read_as(const StoredTensor& tensor, Convert convert) {
  std::vector<Stored> stored(tensor.extent());
  tensor.read_bytes(writable_bytes_of(stored));
  std::vector<float> values(stored.size());
  vectorized([&] { std::ranges::transform(stored, values.begin(), convert); });
  return values;
}

std::vector<float> read_extent(const StoredTensor& tensor) {
  if (tensor.dtype == "F16") {
    return read_as<_Float16>(tensor, [](_Float16 value) { return static_cast<float>(value); });
  }
  if (tensor.dtype == "BF16") {
    return read_as<std::uint16_t>(
        tensor, [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16U); });
  }
  if (tensor.dtype == "F64") {
    return read_as<double>(tensor, [](double value) { return static_cast<float>(value); });
  }
  std::vector<float> values(tensor.extent());
  tensor.read_bytes(writable_bytes_of(values));
  return values;
}

}  // namespace

std::size_t element_size(const std::string& dtype) {
  static const std::map<std::string, std::size_t> sizes{
      {"F64", 8}, {"F32", 4}, {"F16", 2},  {"BF16", 2},    {"I64", 8},
      {"I32", 4}, {"I16", 2}, {"I8", 1},   {"U64", 8},     {"U32", 4},
      {"U16", 2}, {"U8", 1},  {"BOOL", 1}, {"F8_E4M3", 1}, {"F8_E5M2", 1}};
  const auto found = sizes.find(dtype);
  return found == sizes.end() ? 0 : found->second;
}

std::uint64_t StoredTensor::extent() const {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (shape[axis] < 0 || strides[axis] < 0 ||
        __builtin_mul_overflow(shape[axis] - 1, strides[axis], &reach) ||
        __builtin_add_overflow(last, reach, &last) || last > (std::int64_t{1} << 56)) {
      refuse(file, "{} has an impossible shape or strides; save the checkpoint again",
             excerpt(name));
    }
  }
  return last + 1;
}

void StoredTensor::require(const std::vector<std::int64_t>& expected_shape) const {
  if (dtype != "F32" && dtype != "F16" && dtype != "BF16" && dtype != "F64") {
    refuse(file,
           "{} is stored as {}; imf reads fp32, fp16 and bf16 weights, so export the "
           "checkpoint from before it was quantized",
           excerpt(name), excerpt(dtype));
  }
  if (shape != expected_shape) {
    refuse(file,
           "{} has shape {}, but the config implies {}; use the config that was saved with "
           "these weights",
           excerpt(name), shape, expected_shape);
  }
  const std::uint64_t count = shape.front() * (shape.size() == 2 ? shape.back() : 1);
  if (extent() > std::max(count * kMaxExtentPerElement, kAlwaysReadableExtent)) {
    refuse(file, "{} is a thin view of a much larger tensor; save it with .contiguous()",
           excerpt(name));
  }
}

std::vector<float> StoredTensor::read() const {
  std::vector<float> stored = read_extent(*this);
  const std::int64_t rows = shape.size() == 2 ? shape[0] : 1;
  const std::int64_t columns = shape.back();
  if (strides.back() == 1 && (rows == 1 || strides[0] == columns)) return stored;

  std::vector<float> values(rows * columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      values[row * columns + column] = stored[row * strides[0] + column * strides.back()];
    }
  }
  return values;
}

}  // namespace imf
