// Both operands of a matmul, laid out for the kernels. The layout suits every instruction set.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "kernels/buffer.hpp"

namespace imf::native {

/// A panel is this many adjacent outputs. Every row of floats is zero-padded to a multiple of it.
inline constexpr std::size_t kPanel = 64;
/// A panel's weights lie in strips of this many outputs. Memory serves several streams far faster
/// than one, and a step for few rows reads all of a panel's strips at once.
inline constexpr std::size_t kStrip = 16;
inline constexpr std::size_t kStrips = kPanel / kStrip;

constexpr std::size_t padded(std::size_t width) { return round_up(width, kPanel); }

enum class WeightType : std::uint8_t { f32, f16, i8, i4 };

/// A matmul walks its inputs in steps, and in blocks of steps whose weights fit the L1 cache.
struct Stepping {
  std::size_t inputs;         ///< The inputs in one step.
  std::size_t weight_bytes;   ///< A strip's bytes in one step.
  std::size_t operand_bytes;  ///< A row's bytes in one step.
  std::size_t block_steps;

  [[nodiscard]] constexpr std::size_t block_inputs() const { return block_steps * inputs; }
  [[nodiscard]] constexpr std::size_t row_bytes() const { return block_steps * operand_bytes; }
};

/// As in the graphs, each 32 inputs of an i4 matrix are rounded with a scale of their own.
struct Int4Trailer {
  std::uint32_t offset;  ///< -8 times the sum of the bytes.
  float largest;         ///< The magnitude that became 127.
};

/// What one step holds:
///   f32, f16  [strip] weights; a float of the row.
///   i8        [strip][4] weights; 4 bytes of the row.
///   i4        [4][strip][4] bytes, whose low and high nibbles are 4 inputs apart, then
///             [strip] fp16 scales; 32 bytes of the row, then their `Int4Trailer`.
constexpr Stepping stepping_of(WeightType type) {
  switch (type) {
    case WeightType::f32:
      return {1, 4 * kStrip, 4, 64};
    case WeightType::f16:
      return {1, 2 * kStrip, 4, 64};
    case WeightType::i8:
      return {4, 4 * kStrip, 4, 64};
    default:
      return {32, 18 * kStrip, 32 + sizeof(Int4Trailer), 16};
  }
}

/// Sums of i8 may stay in 16 bits for 4, 8, 16, 32 or 64 steps, as short_sums-inl.hpp explains.
inline constexpr std::size_t kStretchLengths = 5;
/// For each of those lengths, the largest squared norm in a block of a row. Padded to a vector.
using StretchNorms = std::array<std::int16_t, 8>;
/// The upper limits on those norms, for one block of a panel.
struct StretchLimits {
  StretchNorms plain, centred;
};

/// Fills its argument with a tensor's next bytes.
using ReadBytes = std::function<void(std::span<std::byte>)>;

struct Matrix {
  WeightType type = WeightType::f32;
  std::size_t inputs = 0, outputs = 0;
  std::byte* weights = nullptr;       ///< [panels][strips][steps][step]
  std::vector<float> scales;          ///< For each output, if it is quantized.
  std::vector<std::int32_t> offsets;  ///< For each output of i8: -128 times the sum of its weights.
  std::vector<StretchLimits> limits{};  ///< [panels][blocks], or empty.

  [[nodiscard]] std::size_t panels() const { return divide_up(outputs, kPanel); }
  [[nodiscard]] std::size_t steps() const { return padded(inputs) / stepping_of(type).inputs; }
  [[nodiscard]] std::size_t blocks() const {
    return divide_up(steps(), stepping_of(type).block_steps);
  }
  [[nodiscard]] std::size_t strip_bytes() const { return steps() * stepping_of(type).weight_bytes; }
  [[nodiscard]] std::size_t panel_bytes() const { return kStrips * strip_bytes(); }
};

/// Reads weights as the graphs store them: [inputs, outputs], or [outputs, blocks, 16] for i4.
/// The scales are left at 0.
Matrix pack_matrix(WeightType type, std::size_t inputs, std::size_t outputs, const ReadBytes& read,
                   Arena& arena);
/// Reads the [outputs, blocks] fp16 scales of an i4 matrix.
void pack_block_scales(Matrix& matrix, const ReadBytes& read);

/// The rows that a matrix multiplies, as `Kernels::prepare` writes them. f32 and f16 share a form.
struct Operand {
  WeightType type = WeightType::f32;
  std::size_t rows = 0, inputs = 0;
  std::size_t rotation = 1;       ///< The size of the Hadamard blocks.
  std::byte* values = nullptr;    ///< [blocks][rows][block_steps][step]
  float* largest = nullptr;       ///< For each row of i8, the magnitude that became 127.
  StretchNorms* norms = nullptr;  ///< [blocks][rows], for i8 on kernels that use them.
};

/// An operand for `matrix`, in `memory`.
Operand operand_for(const Matrix& matrix, std::size_t rows, Buffer& memory);

}  // namespace imf::native
