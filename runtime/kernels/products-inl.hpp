// Matmuls. A block of a panel's weights stays in the L1 cache while tiles of rows pass over it, and
// meanwhile later weights are prefetched, so that arithmetic overlaps with memory access.

// `product` is passed by value, so that the compiler need not assume that stores alias it.
template <WeightType kType, Dot kDot>
HWY_INLINE void write_sums(const Product product, const float* sums) {
  constexpr bool kIsQuantized = kType == WeightType::i8 || kType == WeightType::i4;
  constexpr bool kHasOffsets = kType == WeightType::i8 && kDot.mixes_signs;
  const std::size_t first = product.panel * kPanel;
  const float* const scales = kIsQuantized ? &product.matrix.scales[first] : nullptr;
  const std::int32_t* const offsets = kHasOffsets ? &product.matrix.offsets[first] : nullptr;
  for (std::size_t row = 0; row < product.rows; ++row) {
    float* const out = product.out + row * product.stride;
    const Floats largest =
        splat(kType == WeightType::i8 ? product.operand.largest[product.first_row + row] : 1);
    IMF_UNROLLED for (std::size_t column = 0; column < kPanel; column += kLanes) {
      Floats value = hn::Load(kFloats, sums + row * kPanel + column);
      if constexpr (kType == WeightType::i8) {
        Ints sum = hn::BitCast(kInts, value);
        if constexpr (kHasOffsets) sum = hn::Add(sum, hn::LoadU(kInts, offsets + column));
        value = hn::ConvertTo(kFloats, sum);
      }
      if constexpr (kIsQuantized)
        value = hn::Mul(hn::Mul(value, hn::LoadU(kFloats, scales + column)), largest);
      hn::Store(product.adds ? hn::Add(hn::Load(kFloats, out + column), value) : value, kFloats,
                out + column);
    }
  }
}

/// What is done with each block of weights, for all the tiles.
enum class Shortcut : std::uint8_t {
  none,
  widening,    ///< fp16 becomes fp32 once.
  short_sums,  ///< The block's limits let sums stay in 16 bits.
};

/// Writes [strips][block_steps][strip] floats.
HWY_INLINE void widen_halves(const std::byte* weights, std::size_t strip_bytes, float* out) {
  constexpr std::size_t kFloatsOfStrip = stepping_of(WeightType::f16).block_steps * kStrip;
  for (std::size_t strip = 0; strip < kStrips; ++strip, weights += strip_bytes) {
    _Pragma("GCC unroll 4") for (std::size_t at = 0; at < kFloatsOfStrip; at += kLanes) {
      hn::Store(load_halves(weights + 2 * at), kFloats, out + strip * kFloatsOfStrip + at);
    }
  }
}

/// Prefetches what `write_sums` will read at the end.
template <WeightType kType, Dot kDot>
HWY_INLINE void fetch_scales(const Product& product) {
  const std::size_t first = product.panel * kPanel;
  if constexpr (kType == WeightType::i8 || kType == WeightType::i4)
    fetch<kIntoL2>(&product.matrix.scales[first], kPanel * sizeof(float));
  if constexpr (kType == WeightType::i8 && kDot.mixes_signs)
    fetch<kIntoL2>(&product.matrix.offsets[first], kPanel * sizeof(std::int32_t));
}

HWY_INLINE void fetch_outputs(const Product& product, std::size_t first_row, std::size_t rows) {
  for (std::size_t row = first_row; row < first_row + rows; ++row)
    fetch<kIntoL2>(product.out + row * product.stride, kPanel * sizeof(float));
}

/// Prefetches the next tile's rows. `rows` are the first tile's rows in this block.
template <typename Tile>
HWY_INLINE void fetch_next_rows(const Product& product, const std::byte* rows, const Tiling& tiles,
                                std::size_t tile) {
  if (product.operand.rows <= kProductRows) return;  // This few rows stay in the L2 cache.
  constexpr std::size_t kRowBytes = Tile::kStepping.row_bytes();
  const std::size_t next = tile + 1 < tiles.count ? tiles.first(tile + 1) : product.operand.rows;
  fetch<kIntoL1>(rows + next * kRowBytes, Tile::kMostRows * kRowBytes);
}

template <WeightType kType, Dot kDot, Shortcut kShortcut = Shortcut::none>
HWY_NOINLINE void multiply_as(const Product& product) {
  constexpr bool kWidens = kShortcut == Shortcut::widening;
  using Tile = ProductTile<kWidens ? WeightType::f32 : kType, kDot>;
  constexpr Stepping kStepping = stepping_of(kType);
  constexpr std::size_t kRowBytes = kStepping.row_bytes();
  HWY_ALIGN float sums[kProductRows * kPanel];
  HWY_ALIGN float widened[kWidens ? kStepping.block_steps * kPanel : 1];
  std::memset(sums, 0, product.rows * kPanel * sizeof(float));

  fetch_scales<kType, kDot>(product);

  const Tiling tiles(product.rows, Tile::kMostRows);
  const std::size_t steps = product.matrix.steps(), strip_bytes = product.matrix.strip_bytes();
  // Short blocks keep all the strips streaming in, even under a tile that is only one strip wide.
  constexpr std::size_t kCachedBytes = 256 << 10;
  const bool waits = kShortcut == Shortcut::none && product.rows <= kFewRows &&
                     product.matrix.panels() * kStrips * strip_bytes > kCachedBytes;
  const std::size_t together = kStepping.block_steps / (waits ? 4 : 1);
  const std::byte* weights = product.matrix.weights + product.panel * kStrips * strip_bytes;
  for (std::size_t step = 0; step < steps; step += together) {
    const std::size_t count = std::min(together, steps - step);
    const std::byte* const rows =
        place_of<kType>(product.operand, product.first_row, step * kStepping.inputs);
    const FetchPlan fetchers(product, kStepping, step, together, tiles.count);
    if constexpr (kWidens) widen_halves(weights, strip_bytes, widened);
    [[maybe_unused]] ShortSums<Tile::kMostRows> short_sums(product, step / kStepping.block_steps);
    for (std::size_t tile = 0; tile < tiles.count; ++tile) {
      const Block block{.rows = rows + tiles.first(tile) * kRowBytes,
                        .weights = kWidens ? reinterpret_cast<const std::byte*>(widened) : weights,
                        .strip_bytes = kWidens ? sizeof widened / kStrips : strip_bytes,
                        .steps = count,
                        .sums = sums + tiles.first(tile) * kPanel,
                        .fetcher = fetchers[tile]};
      fetch_next_rows<Tile>(product, rows, tiles, tile);
      if (step + count == steps) fetch_outputs(product, tiles.first(tile), tiles.rows(tile));
      if constexpr (kShortcut == Shortcut::short_sums) {
        if (short_sums.add(block, tiles.first(tile), tiles.rows(tile))) continue;
      }
      run_tile<Tile, Tile::kMostRows>(tiles.rows(tile), block);
    }
    weights += count * kStepping.weight_bytes;
  }
  write_sums<kType, kDot>(product, sums);
}

#if HWY_ARCH_WASM
#include "kernels/widened-inl.hpp"
#endif

/// AMD's CPUs convert fp16 on different execution units from those that multiply.
HWY_INLINE bool widens_for_free() {
#if HWY_TARGET == HWY_AVX2
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

template <Dot kDot>
void multiply(const Product& product) {
  using enum WeightType;
  switch (product.matrix.type) {
    case f32:
      return multiply_as<f32, Dot{}>(product);
    case f16:
      if (product.rows > 3 * kTileRows && !widens_for_free())
        return multiply_as<f16, Dot{}, Shortcut::widening>(product);
      return multiply_as<f16, Dot{}>(product);
    case i8:
      if constexpr (kDot.has_short_sums()) {
        if (product.rows > kFewRows && !product.matrix.limits.empty())
          return multiply_as<i8, kDot, Shortcut::short_sums>(product);
      }
#if HWY_ARCH_WASM
      if (!kDot.is_fused && !kDot.mixes_signs && product.rows > 2) return multiply_widened(product);
#endif
      return multiply_as<i8, kDot>(product);
    case i4:
      return multiply_as<i4, kDot>(product);
  }
}
