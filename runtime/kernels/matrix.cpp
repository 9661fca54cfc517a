#include "kernels/matrix.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "t5/blocks.hpp"

namespace imf::native {
namespace {

constexpr Stepping kInt4Stepping = stepping_of(WeightType::i4);
constexpr std::size_t kNibbleBytes = kInt4Block / 2;
static_assert(kInt4Stepping.inputs == kInt4Block);

/// Calls place(rows, stride, step, strip) with each step's rows of each strip, padded with zeros.
template <typename Place>
void for_each_step(const Matrix& matrix, std::size_t weight_size, const ReadBytes& read,
                   const Place& place) {
  constexpr std::size_t kRows = 32;  // So that each strip gets a run of cache lines.
  const std::size_t stride = padded(matrix.outputs) * weight_size + kCacheLine;
  const Stepping stepping = stepping_of(matrix.type);
  const std::size_t strip_bytes = matrix.strip_bytes();
  std::vector<std::byte> rows(kRows * stride);
  for (std::size_t first = 0; first < padded(matrix.inputs); first += kRows) {
    for (std::size_t row = 0; row < kRows; ++row) {
      const std::span<std::byte> line(&rows[row * stride], matrix.outputs * weight_size);
      if (first + row < matrix.inputs) {
        read(line);
      } else {
        std::ranges::fill(line, std::byte{});
      }
    }
    std::byte* const steps = matrix.weights + first / stepping.inputs * stepping.weight_bytes;
    for (std::size_t strip = 0; strip < matrix.panels() * kStrips; ++strip) {
      std::byte* step = steps + strip * strip_bytes;
      for (std::size_t row = 0; row < kRows; row += stepping.inputs, step += stepping.weight_bytes)
        place(&rows[row * stride + strip * kStrip * weight_size], stride, step, strip);
    }
  }
}

template <std::size_t kWeightSize>
void pack_floats(const Matrix& matrix, const ReadBytes& read) {
  for_each_step(matrix, kWeightSize, read,
                [](const std::byte* row, std::size_t, std::byte* step, std::size_t) {
                  std::memcpy(step, row, kStrip * kWeightSize);
                });
}

void interleave_four(const std::int8_t* __restrict rows, std::size_t stride,
                     std::int8_t* __restrict out, std::int32_t* __restrict offsets) {
  for (std::size_t output = 0; output < kStrip; ++output) {
    for (std::size_t row = 0; row < 4; ++row) out[4 * output + row] = rows[row * stride + output];
    offsets[output] -= 128 * (rows[output] + rows[stride + output] + rows[2 * stride + output] +
                              rows[3 * stride + output]);
  }
}

void pack_int8(Matrix& matrix, const ReadBytes& read) {
  matrix.offsets.resize(padded(matrix.outputs));
  for_each_step(matrix, 1, read,
                [&](const std::byte* rows, std::size_t stride, std::byte* step, std::size_t strip) {
                  interleave_four(reinterpret_cast<const std::int8_t*>(rows), stride,
                                  reinterpret_cast<std::int8_t*>(step),
                                  &matrix.offsets[strip * kStrip]);
                });
}

/// Calls place(stored, step, column) with the `size` bytes that each output stores for each block.
template <typename Place>
void for_each_block(const Matrix& matrix, std::size_t size, const ReadBytes& read,
                    const Place& place) {
  const std::size_t blocks = divide_up(matrix.inputs, kInt4Block);
  std::vector<std::byte> stored(kStrip * blocks * size);
  for (std::size_t strip = 0; strip * kStrip < matrix.outputs; ++strip) {
    const std::size_t columns = std::min(kStrip, matrix.outputs - strip * kStrip);
    read(std::span(stored).first(columns * blocks * size));
    std::byte* step = matrix.weights + strip * matrix.strip_bytes();
    for (std::size_t block = 0; block < blocks; ++block, step += kInt4Stepping.weight_bytes) {
      for (std::size_t column = 0; column < columns; ++column)
        place(&stored[(column * blocks + block) * size], step, column);
    }
  }
}

/// From nibbles in the order 0 1 2 3 4 5 6 7, lowest first, to 0 4 1 5 2 6 3 7.
std::uint32_t interleave_nibbles(std::uint32_t word) {
  word = (word & 0xff0000ffU) | (word & 0x00ff0000U) >> 8U | (word & 0x0000ff00U) << 8U;
  return (word & 0xf00ff00fU) | (word & 0x0f000f00U) >> 4U | (word & 0x00f000f0U) << 4U;
}

void pack_int4(const Matrix& matrix, const ReadBytes& read) {
  std::memset(matrix.weights, 0, matrix.panels() * matrix.panel_bytes());
  for_each_block(matrix, kNibbleBytes, read,
                 [](const std::byte* stored, std::byte* step, std::size_t column) {
                   std::array<std::uint32_t, 4> words{};
                   std::memcpy(words.data(), stored, kNibbleBytes);
                   for (std::uint32_t& word : words) word = interleave_nibbles(word);
                   for (std::size_t i = 0; i < words.size(); ++i)
                     std::memcpy(step + 4 * (i * kStrip + column), &words[i], 4);
                 });
}

bool is_quantized(WeightType type) { return type == WeightType::i8 || type == WeightType::i4; }

}  // namespace

Matrix pack_matrix(WeightType type, std::size_t inputs, std::size_t outputs, const ReadBytes& read,
                   Arena& arena) {
  Matrix matrix{.type = type, .inputs = inputs, .outputs = outputs, .scales = {}, .offsets = {}};
  matrix.weights = arena.take(matrix.panels() * matrix.panel_bytes());
  if (is_quantized(type)) matrix.scales.resize(padded(outputs));
  if (type == WeightType::f32) pack_floats<4>(matrix, read);
  if (type == WeightType::f16) pack_floats<2>(matrix, read);
  if (type == WeightType::i8) pack_int8(matrix, read);
  if (type == WeightType::i4) pack_int4(matrix, read);
  return matrix;
}

void pack_block_scales(Matrix& matrix, const ReadBytes& read) {
  for_each_block(matrix, 2, read, [](const std::byte* stored, std::byte* step, std::size_t column) {
    std::memcpy(step + kNibbleBytes * kStrip + 2 * column, stored, 2);
  });
}

Operand operand_for(const Matrix& matrix, std::size_t rows, Buffer& memory) {
  const std::size_t bytes = matrix.blocks() * rows * stepping_of(matrix.type).row_bytes();
  const std::size_t norm_bytes = matrix.blocks() * rows * sizeof(StretchNorms);
  auto* values = memory.hold<std::byte>(bytes + norm_bytes + rows * sizeof(float));
  const std::size_t rotation = is_quantized(matrix.type) ? rotation_size(matrix.inputs) : 1;
  return {.type = matrix.type,
          .rows = rows,
          .inputs = matrix.inputs,
          .rotation = rotation,
          .values = values,
          .largest = reinterpret_cast<float*>(values + bytes + norm_bytes),
          .norms = reinterpret_cast<StretchNorms*>(values + bytes)};
}

}  // namespace imf::native
