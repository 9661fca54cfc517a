// Matrix products. A block of a panel's weights stays in the L1 cache while tiles of rows pass over
// it, and meanwhile later weights are fetched, so that arithmetic and memory work at once.

template <typename T>
HWY_INLINE const T* as(const std::byte* bytes) {
  return reinterpret_cast<const T*>(bytes);
}

HWY_INLINE Ints splat_word(const std::byte* bytes) {
  std::int32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return hn::Set(kInts, word);
}

HWY_INLINE Floats load_halves(const std::byte* bytes) {
#if HWY_ARCH_WASM
  // The fields move to their places, and the product corrects the exponent's bias. It is exact for
  // every finite number, and an export has no other.
  constexpr hn::Rebind<std::int16_t, FloatTag> kHalves;
  const Ints bits =
      hn::ShiftLeft<13>(hn::PromoteTo(kInts, hn::Load(kHalves, as<std::int16_t>(bytes))));
  return hn::Mul(hn::BitCast(kFloats, hn::And(bits, constant<~0x70000000>())),
                 hn::BitCast(kFloats, constant<std::bit_cast<std::int32_t>(0x1p112F)>()));
#else
  constexpr hn::Rebind<hwy::float16_t, FloatTag> kHalves;
  return hn::PromoteTo(kFloats, hn::Load(kHalves, as<hwy::float16_t>(bytes)));
#endif
}

/// Some rows of one block of the operand, and the weights for that block.
struct Block {
  const std::byte* rows;
  const std::byte* weights;
  std::size_t steps;
  float* sums;  ///< [rows][kPanel]. For i8 they are the bits of integers.
  /// Weights to fetch. Each tile fetches its share, moving on by `stride` for each line it reads.
  std::uintptr_t ahead;
  std::size_t stride;
};

/// The caches that `__builtin_prefetch` can fetch into.
inline constexpr int kIntoL1 = 3, kIntoL2 = 2;

template <int kInto>
HWY_INLINE void fetch(const void* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const std::byte*>(start) + at, 0, kInto);
}

template <std::size_t kBytesRead, int kInto>
HWY_INLINE void fetch_ahead(std::uintptr_t& ahead, std::size_t stride) {
  constexpr std::size_t kLines = divide_up(kBytesRead, kCacheLine);
  IMF_UNROLLED for (std::size_t line = 0; line < kLines; ++line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the weights' end.
    const auto* const address = reinterpret_cast<const char*>(ahead);
    // WebAssembly has no prefetch, but a load that nothing waits for does nearly as well.
    if constexpr (HWY_ARCH_WASM) static_cast<void>(+*static_cast<const volatile char*>(address));
    __builtin_prefetch(address, 0, kInto);
    ahead += kBytesRead < kCacheLine ? stride * kBytesRead / kCacheLine : stride;
  }
}

/// Whether `fetch_ahead` may go this far from `weights`. A true load must stay inside the matrix.
HWY_INLINE bool may_fetch(const Matrix& matrix, const std::byte* weights, std::size_t bytes) {
  return !HWY_ARCH_WASM ||
         weights - matrix.weights + bytes <= matrix.panels() * matrix.panel_bytes();
}

template <WeightType kType, Dot kDot>
struct ProductTile {
  static constexpr Stepping kStepping = stepping_of(kType);
  static constexpr bool kIsFloat = kType == WeightType::f32 || kType == WeightType::f16;
  // Without VNNI, a product of bytes needs two more registers.
  static constexpr std::size_t kRegisters =
      kSumRegisters == 12 && !kIsFloat && (!kDot.is_fused || kType == WeightType::i4)
          ? 8
          : kSumRegisters;
  static constexpr std::size_t kMostRows = std::min(kTileRows, kRegisters / 2);

  template <std::size_t kRows>
  static HWY_NOINLINE void run(const Block& block) {
    constexpr std::size_t kFitting =
        std::bit_floor(std::max(kRegisters / (HWY_ARCH_WASM ? kRows : kRows + 1), 2UL));
    constexpr std::size_t kVectors =
        std::min(kPanel / kLanes, std::max(kFitting, kRegisters / kMostRows));
    std::uintptr_t ahead = block.ahead;
    for (std::size_t column = 0; column < kPanel; column += kVectors * kLanes) {
      if constexpr (kType == WeightType::i4) {
        add_nibbles<kRows, kVectors>(block, column, ahead);
      } else {
        add_words<kRows, kVectors>(block, column, ahead);
      }
    }
  }

  using Lane = std::conditional_t<kIsFloat, float, std::int32_t>;
  using Vector = std::conditional_t<kIsFloat, Floats, Ints>;
  static constexpr hn::Rebind<Lane, FloatTag> kTag{};

  static HWY_INLINE Vector load_weights(const std::byte* bytes) {
    if constexpr (kType == WeightType::f16) {
      return load_halves(bytes);
    } else {
      return hn::Load(kTag, as<Lane>(bytes));
    }
  }

  static HWY_INLINE Vector add_product(Vector sums, const std::byte* input, Vector weights) {
    if constexpr (kIsFloat) {
      return hn::MulAdd(splat(*as<float>(input)), weights, sums);
    } else {
      return add_dots<kDot>(sums, splat_word(input), weights);
    }
  }

  template <std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void add_words(const Block& block, std::size_t column, std::uintptr_t& ahead) {
    constexpr std::size_t kOutputBytes = kStepping.weight_bytes / kPanel;
    float* const stored = block.sums + column;
    Vector sums[kRows][kVectors];
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = hn::BitCast(kTag, hn::Load(kFloats, stored + r * kPanel + v * kLanes));
      }
    }
    const std::byte* weights = block.weights + column * kOutputBytes;
    const std::byte* input = block.rows;
    const std::byte* const end = input + block.steps * kStepping.operand_bytes;
    const std::size_t stride = block.stride;
    do {
      fetch_ahead<kVectors * kLanes * kOutputBytes, kIntoL2>(ahead, stride);
      Vector loaded[kVectors];
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        loaded[v] = load_weights(weights + v * kLanes * kOutputBytes);
      }
      IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
        IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = add_product(sums[r][v], input + r * kStepping.row_bytes(), loaded[v]);
        }
      }
      weights += kStepping.weight_bytes;
      input += kStepping.operand_bytes;
    } while (input != end);
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        hn::Store(hn::BitCast(kFloats, sums[r][v]), kFloats, stored + r * kPanel + v * kLanes);
      }
    }
  }

  /// Adds the products of four inputs, with the low or the high nibbles.
  template <int kShift, std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void add_four(Ints (&sums)[kRows][kVectors], const std::byte* input,
                                  const std::byte* weights) {
    Ints nibbles[kVectors];
    IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
      const Ints both = hn::Load(kInts, as<std::int32_t>(weights) + v * kLanes);
      nibbles[v] = hn::And(hn::ShiftRight<kShift>(both), constant<0x0f0f0f0f>());
    }
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      const Ints four = splat_word(input + r * kStepping.row_bytes());
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = add_dots<kDot>(sums[r][v], nibbles[v], four);
      }
    }
  }

  template <std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void add_nibbles(const Block& block, std::size_t column,
                                     std::uintptr_t& ahead) {
    const std::size_t stride = block.stride * 9 / 8;  // The scales are an eighth more.
    for (std::size_t step = 0; step < block.steps; ++step) {
      const std::byte* const weights = block.weights + step * kStepping.weight_bytes;
      const std::byte* const input = block.rows + step * kStepping.operand_bytes;
      Ints sums[kRows][kVectors];
      IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
        IMF_UNROLLED for (Ints& sum : sums[r]) {
          sum = splat_word(input + r * kStepping.row_bytes() + kStepping.inputs);
        }
      }
      _Pragma("GCC unroll 1") for (std::size_t eighth = 0; eighth < 4; ++eighth) {
        fetch_ahead<kVectors * kLanes * 4, kIntoL1>(ahead, stride);
        add_four<0>(sums, input + 8 * eighth, weights + 4 * (eighth * kPanel + column));
        asm volatile("" ::: "memory");  // Loading the weights again spares registers.
        add_four<4>(sums, input + 8 * eighth + 4, weights + 4 * (eighth * kPanel + column));
      }
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        const Floats scales = load_halves(weights + 16 * kPanel + 2 * (column + v * kLanes));
        IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
          float* const stored = block.sums + r * kPanel + column + v * kLanes;
          const auto& trailer =
              *as<Int4Trailer>(input + r * kStepping.row_bytes() + kStepping.inputs);
          const Floats sum = hn::Mul(hn::ConvertTo(kFloats, sums[r][v]), splat(trailer.largest));
          hn::Store(hn::MulAdd(sum, scales, hn::Load(kFloats, stored)), kFloats, stored);
        }
      }
    }
  }
};

// It takes a copy of the product, which no store can then be thought to change.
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

/// With `kWidens`, each block of fp16 weights becomes fp32 once, for all the tiles.
template <WeightType kType, Dot kDot, bool kWidens = false>
void multiply_as(const Product& product) {
  using Tile = ProductTile<kWidens ? WeightType::f32 : kType, kDot>;
  constexpr Stepping kStepping = stepping_of(kType);
  constexpr std::size_t kBlockBytes = kStepping.block_steps * kStepping.weight_bytes;
  constexpr std::size_t kRowBytes = kStepping.row_bytes();
  HWY_ALIGN float sums[kProductRows * kPanel];
  HWY_ALIGN float widened[kWidens ? kStepping.block_steps * kPanel : 1];
  std::memset(sums, 0, product.rows * kPanel * sizeof(float));

  const Tiling tiles(product.rows, Tile::kMostRows);
  const std::size_t steps = product.matrix.steps();
  const std::size_t stride = divide_up(kWidens ? kCacheLine / 2 : kCacheLine, tiles.count);
  const std::size_t lone_distance = product.rows > 3 ? 8192 : 2048;
  const std::size_t distance = tiles.count > 1 || HWY_ARCH_WASM ? kBlockBytes : lone_distance;
  const std::byte* weights = product.matrix.weights + product.panel * product.matrix.panel_bytes();
  const std::byte* rows = product.operand.values + product.first_row * kRowBytes;
  const std::size_t block_bytes = product.operand.rows * kRowBytes;
  for (std::size_t step = 0; step < steps; step += kStepping.block_steps) {
    const std::size_t count = std::min(kStepping.block_steps, steps - step);
    const std::size_t share = count * kStepping.weight_bytes / tiles.count;
    const std::size_t fetches =
        may_fetch(product.matrix, weights, distance + 2 * kBlockBytes) ? 1 : 0;
    if constexpr (kWidens) {
      IMF_UNROLLED for (std::size_t at = 0; at < count * kPanel; at += kLanes) {
        hn::Store(load_halves(weights + 2 * at), kFloats, widened + at);
      }
    }
    for (std::size_t tile = 0; tile < tiles.count; ++tile) {
      const Block block{
          .rows = rows + tiles.first(tile) * kRowBytes,
          .weights = kWidens ? reinterpret_cast<const std::byte*>(widened) : weights,
          .steps = count,
          .sums = sums + tiles.first(tile) * kPanel,
          .ahead = reinterpret_cast<std::uintptr_t>(weights) + fetches * (distance + tile * share),
          .stride = fetches * stride};
      if (product.operand.rows > kProductRows) {  // Fewer stay in the L2 cache.
        const std::byte* next =
            tile + 1 < tiles.count ? block.rows + tiles.rows(tile) * kRowBytes : rows + block_bytes;
        fetch<kIntoL1>(next, Tile::kMostRows * kRowBytes);
      }
      if (step + count == steps) {
        for (std::size_t row = tiles.first(tile); row < tiles.first(tile + 1); ++row)
          fetch<kIntoL2>(product.out + row * product.stride, kPanel * sizeof(float));
      }
      run_tile<Tile, Tile::kMostRows>(tiles.rows(tile), block);
    }
    weights += count * kStepping.weight_bytes;
    rows += block_bytes;
  }
  write_sums<kType, kDot>(product, sums);
}

#if HWY_ARCH_WASM
#include "kernels/widened-inl.hpp"
#endif

template <Dot kDot>
void multiply(const Product& product) {
  switch (product.matrix.type) {
    case WeightType::f32:
      return multiply_as<WeightType::f32, Dot{}>(product);
    case WeightType::f16:
      if (product.rows > 3 * kTileRows) return multiply_as<WeightType::f16, Dot{}, true>(product);
      return multiply_as<WeightType::f16, Dot{}>(product);
    case WeightType::i8:
#if HWY_ARCH_WASM
      if (!kDot.is_fused && !kDot.mixes_signs && product.rows > 2) return multiply_widened(product);
#endif
      return multiply_as<WeightType::i8, kDot>(product);
    case WeightType::i4:
      return multiply_as<WeightType::i4, kDot>(product);
  }
}
