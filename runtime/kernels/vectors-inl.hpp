// What the kernels share. Like the other -inl files, it is a part of kernels.cpp, which includes it
// once for each target.

namespace hn = hwy::HWY_NAMESPACE;

/// Sums across lanes always have this many parts, whatever the vectors' width.
inline constexpr std::size_t kGroup = 16;

using FloatTag = hn::CappedTag<float, kGroup>;
inline constexpr FloatTag kFloats;
inline constexpr hn::Rebind<std::int32_t, FloatTag> kInts;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<decltype(kInts)>;

inline constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
inline constexpr std::size_t kGroupVectors = kGroup / kLanes;
/// How many vectors of sums leave enough registers for the operands. WebAssembly may run on x86,
/// where its engines reserve a register, and load each operand into a register.
inline constexpr std::size_t kSumRegisters = HWY_ARCH_WASM                           ? 8
                                             : HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 12
                                                                                     : 24;
inline constexpr std::size_t kTileRows = 6;
/// Added to a largest magnitude, which may be 0, before dividing by it.
inline constexpr float kTiny = 1e-30F;

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define IMF_UNROLLED _Pragma("GCC unroll 16")
// In WebAssembly an inner loop must stay rolled, or all its loads move to the top and spill.
#define IMF_ROLLED _Pragma("GCC unroll 1")
// For a loop that only runs a little faster unrolled. In WebAssembly, and for x86 without AVX2,
// size counts for more.
#undef IMF_UNROLLED_NATIVELY
#if HWY_ARCH_WASM || HWY_TARGET == HWY_SSE2
#define IMF_UNROLLED_NATIVELY IMF_ROLLED
#else
#define IMF_UNROLLED_NATIVELY IMF_UNROLLED
#endif

/// Keeps GCC from regrouping the sums of an unrolled loop, for which it has too few registers.
HWY_INLINE Ints pinned(Ints sums) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
  asm("" : "+v"(sums.raw));
#elif HWY_ARCH_ARM_A64
  asm("" : "+w"(sums.raw));
#endif
  return sums;
}

HWY_INLINE Floats splat(float value) { return hn::Set(kFloats, value); }

/// A constant for an inner loop. V8 rebuilds a literal vector at each use, but keeps a loaded one.
template <std::int32_t kBits>
HWY_INLINE Ints constant() {
#if HWY_ARCH_WASM
  [[gnu::used]] static std::int32_t stored = kBits;
  return hn::Set(kInts, stored);
#else
  return hn::Set(kInts, kBits);
#endif
}

class GroupSum {
 public:
  HWY_INLINE GroupSum() { IMF_UNROLLED for (Floats& part : parts_) part = hn::Zero(kFloats); }

  HWY_INLINE Floats& operator[](std::size_t vector) { return parts_[vector]; }

  [[nodiscard]] HWY_INLINE float total() const {
    HWY_ALIGN float lanes[kGroup];
    IMF_UNROLLED for (std::size_t v = 0; v < kGroupVectors; ++v) {
      hn::Store(parts_[v], kFloats, lanes + v * kLanes);
    }
    IMF_UNROLLED for (std::size_t half = kGroup / 2; half > 0; half /= 2) {
      IMF_UNROLLED for (std::size_t i = 0; i < half; ++i) lanes[i] += lanes[i + half];
    }
    return lanes[0];
  }

 private:
  Floats parts_[kGroupVectors];
};

/// e^x for x <= 0, within 2 units in the last place. Below e^-50 it gives 0, since multiplying by a
/// smaller value could give a subnormal, which is slow.
HWY_INLINE Floats exp_of_negative(Floats x) {
  // Adding this rounds x / ln 2 to a whole n, and leaves n's biased exponent in the lowest bits.
  const Floats rounder = splat(0x1.8p23F + 127);
  const Floats shifted = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), rounder);
  const Floats n = hn::Sub(shifted, rounder);
  constexpr float kLn2High = 0x1.62e4p-1F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  const Floats rest = hn::MulAdd(n, splat(-kLn2Low), hn::MulAdd(n, splat(-kLn2High), x));
  Floats series = splat(1.0F / 5040);
  IMF_UNROLLED for (const float factorial : {720.0F, 120.0F, 24.0F, 6.0F, 2.0F, 1.0F, 1.0F}) {
    series = hn::MulAdd(series, rest, splat(1 / factorial));
  }
  const Floats power = hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kInts, shifted)));
  return hn::IfThenZeroElse(hn::Lt(x, splat(-50)), hn::Mul(series, power));
}

/// Calls Tile::run<rows>(arguments...), for kLeast to kMost rows.
template <typename Tile, std::size_t kMost, std::size_t kLeast = 1, typename... Arguments>
HWY_INLINE void run_tile(std::size_t rows, const Arguments&... arguments) {
  if constexpr (kMost > kLeast) {
    if (rows < kMost) return run_tile<Tile, kMost - 1, kLeast>(rows, arguments...);
  }
  Tile::template run<kMost>(arguments...);
}

/// Rows, split into the fewest tiles, as evenly as they go.
struct Tiling {
  Tiling(std::size_t rows, std::size_t most)
      : count(divide_up(rows, most)), least(rows / count), longer(rows % count) {}

  [[nodiscard]] std::size_t first(std::size_t tile) const {
    return tile * least + std::min(tile, longer);
  }
  [[nodiscard]] std::size_t rows(std::size_t tile) const { return least + (tile < longer ? 1 : 0); }

  std::size_t count, least, longer;
};
