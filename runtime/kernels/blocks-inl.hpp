// How a matmul reads its two operands: a block at a time, while later weights are prefetched.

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
  // The shift moves fp16's fields to their fp32 places, and the multiplication corrects the
  // exponent's bias. This is exact for every finite number, and an export has only finite weights.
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

/// The caches that `__builtin_prefetch` can fetch into.
inline constexpr int kIntoL1 = 3, kIntoL2 = 2;

template <int kInto>
HWY_INLINE void fetch(const void* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const std::byte*>(start) + at, 0, kInto);
}

/// With this few rows, a matmul is bound by memory and not by arithmetic.
inline constexpr std::size_t kFewRows = 4;

/// A tile's inner loop runs in groups of this many turns. Each turn reads a cache line of a strip.
inline constexpr std::size_t kTurns = 4;

/// Prefetches along all the strips of a panel at once, ahead of the arithmetic.
struct Fetcher {
  std::uintptr_t ahead;
  std::size_t strip_bytes;
  /// How far `ahead` moves while a tile reads a line of each strip. A tile fetches only its part.
  std::size_t stride;

  /// Prefetches for one turn of a tile that is `kVectors` wide.
  template <int kInto, std::size_t kVectors>
  HWY_INLINE void follow(std::size_t turn) {
    constexpr std::size_t kPasses = kPanel / (kVectors * kLanes);
    if (turn % kPasses != 0) return;
    fetch_lines<kInto>(ahead);
    ahead += divide_up(stride, divide_up(kPasses, kTurns));
  }

  /// Like `follow`, for several turns at once.
  template <std::size_t kVectors>
  HWY_INLINE void leap(std::size_t turns) {
    const std::size_t bytes = turns * stride / (kPanel / (kVectors * kLanes));
    for (std::size_t at = 0; at < bytes; at += kCacheLine) fetch_lines<kIntoL2>(ahead + at);
    ahead += bytes;
  }

  template <int kInto>
  HWY_INLINE void fetch_lines(std::uintptr_t first) const {
    IMF_UNROLLED for (std::size_t strip = 0; strip < kStrips; ++strip) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the weights' end.
      const auto* const address = reinterpret_cast<const char*>(first + strip * strip_bytes);
      // WebAssembly has no prefetch, but a load that nothing waits for does nearly as well.
      if constexpr (HWY_ARCH_WASM) static_cast<void>(+*static_cast<const volatile char*>(address));
      __builtin_prefetch(address, 0, kInto);
    }
  }
};

/// While tiles work on the block at `step`, they divide the prefetching of the next block, which
/// may be the next panel's first.
class FetchPlan {
 public:
  HWY_INLINE FetchPlan(const Product& product, Stepping stepping, std::size_t step,
                       std::size_t block_steps, std::size_t tiles) {
    const Matrix& matrix = product.matrix;
    const std::size_t steps = padded(matrix.inputs) / stepping.inputs;
    const std::size_t strip_bytes = steps * stepping.weight_bytes;
    const std::size_t next = step + block_steps < steps ? step + block_steps : 0;
    const std::size_t offset = (product.panel + (next == 0 ? 1 : 0)) * kStrips * strip_bytes +
                               next * stepping.weight_bytes;
    const std::size_t bytes = std::min(block_steps, steps - next) * stepping.weight_bytes;
    const std::size_t turns = std::min(block_steps, steps - step) *
                              std::max<std::size_t>(stepping.weight_bytes / kCacheLine, 1);
    first_.ahead = reinterpret_cast<std::uintptr_t>(matrix.weights);
    // WebAssembly prefetches with real loads, which must stay inside the matrix. Rounding the
    // stride up takes them a little further.
    const std::size_t end = offset + (kStrips - 1) * strip_bytes + bytes + 2 * turns;
    if (HWY_ARCH_WASM && end > matrix.panels() * kStrips * strip_bytes) return;
    share_ = bytes / tiles;
    first_ = {first_.ahead + offset, strip_bytes, divide_up(share_, turns)};
  }

  HWY_INLINE Fetcher operator[](std::size_t tile) const {
    return {first_.ahead + tile * share_, first_.strip_bytes, first_.stride};
  }

 private:
  Fetcher first_{};
  std::size_t share_ = 0;
};

/// Some rows of one block of the operand, and the weights for that block.
struct Block {
  const std::byte* rows;
  const std::byte* weights;  ///< The weights of the first strip.
  std::size_t strip_bytes, steps;
  float* sums;  ///< [rows][kPanel]. For i8 they are the bits of integers.
  Fetcher fetcher;
};

/// Where a block has the weights for each vector of a tile.
template <std::size_t kOutputBytes>
class Columns {
 public:
  HWY_INLINE Columns(const std::byte* weights, std::size_t strip_bytes, std::size_t column)
      : weights_(weights + column / kStrip * strip_bytes + column % kStrip * kOutputBytes),
        strip_bytes_(strip_bytes) {}

  HWY_INLINE const std::byte* operator[](std::size_t vector) const {
    return weights_ + vector * kLanes / kStrip * strip_bytes_ +
           vector * kLanes % kStrip * kOutputBytes;
  }
  HWY_INLINE void skip(std::size_t bytes = kStrip * kOutputBytes) { weights_ += bytes; }

 private:
  const std::byte* weights_;
  std::size_t strip_bytes_;
};

/// Where a row of the operand has this input, which begins a step.
template <WeightType kType>
HWY_INLINE std::byte* place_of(const Operand& operand, std::size_t row, std::size_t input) {
  constexpr Stepping kStepping = stepping_of(kType);
  const std::size_t step = input / kStepping.inputs;
  return operand.values +
         (step / kStepping.block_steps * operand.rows + row) * kStepping.row_bytes() +
         step % kStepping.block_steps * kStepping.operand_bytes;
}
