// The native engine's arithmetic, compiled once for each instruction set.
//
// Each output is computed from its own row alone, in one fixed order. Lanes hold different outputs,
// and a sum across lanes always has 16 parts. So every set with FMA gives the same bits, however
// the rows are grouped and whichever thread takes them.
#pragma once

#include <span>
#include <string_view>

#include "kernels/matrix.hpp"
#include "t5/config.hpp"

namespace imf::native {

/// The most rows in one call of `multiply`.
inline constexpr std::size_t kProductRows = 96;

/// One panel of a matrix, times some rows of an operand.
struct Product {
  const Matrix& matrix;
  std::size_t panel;
  const Operand& operand;
  std::size_t first_row, rows;
  float* out;  ///< [rows][stride]. One panel's width is written in each row.
  std::size_t stride;
  bool adds = false;  ///< Whether to add to `out` instead of overwriting it.
};

/// Keys and values are kept in pages of this many positions.
inline constexpr std::size_t kPagePositions = 16;
/// The most queries in one call of `attend`.
inline constexpr std::size_t kAttentionQueries = 24;

/// One head's part of a page: keys [d_kv][positions], then values [d_kv / 16][positions][16].
struct HeadLayout {
  std::size_t d_kv;
  /// Each key and each value is held in 16-bit integers, with a scale of its own, and not in
  /// floats. The scales come first, as [2][positions] floats.
  bool is_compact;

  [[nodiscard]] constexpr std::size_t bytes() const {
    const std::size_t numbers = (d_kv + round_up(d_kv, 16)) * kPagePositions;
    return is_compact ? round_up(2 * kPagePositions * 4 + 2 * numbers, kCacheLine) : 4 * numbers;
  }
};

/// One head's position bias for each distance, with each end repeated `kPagePositions` times more.
struct BiasTable {
  std::span<const float> values;  ///< Empty for no bias.
  std::size_t zero = 0;           ///< Where the distance 0 is.
};

/// One head's attention, for queries at neighbouring positions.
struct Attention {
  HeadLayout layout;
  const float* queries;  ///< [count][query_stride]
  std::size_t query_stride, count, first_position;
  std::byte* const* pages;
  std::size_t head_offset;  ///< In each page.
  std::size_t keys;
  bool is_causal;
  BiasTable bias;
  float* out;  ///< [count][out_stride]. `d_kv` values are written in each row.
  std::size_t out_stride;
};

constexpr std::size_t attention_scratch_floats(std::size_t keys, std::size_t d_kv) {
  return kAttentionQueries * (padded(keys) + 16 + padded(d_kv));
}

/// Rows of floats are aligned to a cache line, and padded as `padded` says.
struct Kernels {
  std::string_view name;
  bool has_fma;
  /// Roughly how many multiply-adds these kernels do in a cycle.
  int float_rate, integer_rate;

  /// Fills the matrix's `limits`, if these kernels can use them. The limits affect only speed.
  void (*measure)(Matrix& matrix);
  /// T5's RMS norm. `out` may be `row`.
  void (*normalize)(const float* row, std::size_t width, const float* gains, float epsilon,
                    float* out);
  /// Makes `values` a row of the operand. For integer weights it rotates and quantizes the values,
  /// and overwrites `values` in doing so.
  void (*prepare)(float* values, const Operand& operand, std::size_t row);
  void (*multiply)(const Product& product);
  /// out = activation(x) * gate, for [rows][kPanel] of each. `gate` may be null.
  void (*activate)(Activation activation, const float* x, const float* gate, std::size_t rows,
                   float* out, std::size_t stride);
  /// Writes a key and a value into a head's part of a page, whose slots are filled in order.
  void (*remember)(HeadLayout layout, std::byte* head, std::size_t slot, const float* key,
                   const float* value);
  void (*attend)(const Attention& attention, float* scratch);
};

/// The kernel sets that this CPU can run, fastest first. The last runs on any CPU.
std::span<const Kernels> supported_kernels();

}  // namespace imf::native
