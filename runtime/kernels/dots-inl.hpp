// Dot products of bytes, which each instruction set has in a form of its own.

inline constexpr hn::Repartition<std::int8_t, FloatTag> kSigned;
inline constexpr hn::Repartition<std::uint8_t, FloatTag> kUnsigned;
inline constexpr hn::Repartition<std::int16_t, FloatTag> kShorts;

struct Dot {
  /// One instruction adds four products: VNNI, Arm's dot product, or WebAssembly's relaxed one.
  bool is_fused = false;
  /// x86 multiplies unsigned bytes by signed ones, so 128 is added to the rows for i8 weights, and
  /// `Matrix::offsets` takes it out again. Elsewhere both sides are signed.
  bool mixes_signs = HWY_ARCH_X86 != 0;

  /// Whether pairs are first summed in 16 bits, so that a kernel can avoid widening each pair.
  [[nodiscard]] constexpr bool has_short_sums() const { return mixes_signs && !is_fused; }
};

/// The first and the second byte of each pair, as signed 16-bit numbers.
HWY_INLINE Ints even_bytes(Ints bytes) {
  return hn::BitCast(kInts, hn::ShiftRight<8>(hn::ShiftLeft<8>(hn::BitCast(kShorts, bytes))));
}
HWY_INLINE Ints odd_bytes(Ints bytes) {
  return hn::BitCast(kInts, hn::ShiftRight<8>(hn::BitCast(kShorts, bytes)));
}

/// Adds two products of 16-bit numbers to each lane.
HWY_INLINE Ints add_pairs(Ints sums, Ints left, Ints right) {
  return hn::Add(sums, hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, left),
                                               hn::BitCast(kShorts, right)));
}

/// Adds two products of bytes to each 16-bit half of a lane, which may wrap around.
HWY_INLINE Ints add_short_dots(Ints halves, Ints unsigned_bytes, Ints signed_bytes) {
#ifdef __wasm_relaxed_simd__
  const hn::Vec<decltype(kShorts)> pairs{
      wasm_i16x8_relaxed_dot_i8x16_i7x16(signed_bytes.raw, unsigned_bytes.raw)};
#else
  const auto pairs = hn::SatWidenMulPairwiseAdd(kShorts, hn::BitCast(kUnsigned, unsigned_bytes),
                                                hn::BitCast(kSigned, signed_bytes));
#endif
  return hn::BitCast(kInts, hn::Add(hn::BitCast(kShorts, halves), pairs));
}

HWY_INLINE Ints add_halves(Ints sums, Ints halves) {
  return add_pairs(sums, halves, constant<0x10001>());
}

#if HWY_ARCH_WASM

/// Adds four products of bytes to each lane. No pair of them sums past 16 bits.
template <Dot kDot>
HWY_INLINE Ints add_dots(Ints sums, Ints unsigned_bytes, Ints signed_bytes) {
#ifdef __wasm_relaxed_simd__
  if constexpr (kDot.is_fused) {
    return {wasm_i32x4_relaxed_dot_i8x16_i7x16_add(signed_bytes.raw, unsigned_bytes.raw, sums.raw)};
  } else if constexpr (kDot.mixes_signs) {
    // Without VNNI, V8's fused form rebuilds this vector of ones each time, and is a third slower.
    return add_pairs(sums,
                     {wasm_i16x8_relaxed_dot_i8x16_i7x16(signed_bytes.raw, unsigned_bytes.raw)},
                     constant<0x10001>());
  }
#endif
  sums = add_pairs(sums, even_bytes(unsigned_bytes), even_bytes(signed_bytes));
  return add_pairs(sums, odd_bytes(unsigned_bytes), odd_bytes(signed_bytes));
}

#else

/// Adds four products of bytes to each lane. No pair of them sums past 16 bits.
template <Dot kDot>
HWY_INLINE Ints add_dots(Ints sums, Ints unsigned_bytes, Ints signed_bytes) {
  const auto right = hn::BitCast(kSigned, signed_bytes);
  if constexpr (kDot.is_fused) {
#if HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(unsigned_bytes.raw), "v"(right.raw));
#elif HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(unsigned_bytes.raw), "x"(right.raw));
#elif HWY_ARCH_ARM_A64
    asm(".arch_extension dotprod\nsdot %0.4s, %1.16b, %2.16b"
        : "+w"(sums.raw)
        : "w"(unsigned_bytes.raw), "w"(right.raw));
#endif
    return sums;
  } else if constexpr (kDot.mixes_signs) {
    const auto pairs =
        hn::SatWidenMulPairwiseAdd(kShorts, hn::BitCast(kUnsigned, unsigned_bytes), right);
    return hn::Add(sums, hn::WidenMulPairwiseAdd(kInts, pairs, hn::Set(kShorts, 1)));
  } else {
    return hn::SumOfMulQuadAccumulate(kInts, hn::BitCast(kSigned, unsigned_bytes), right, sums);
  }
}

#endif

#ifdef __wasm_relaxed_simd__

/// Whether this WebAssembly engine gives exact sums for every kind of byte that the kernels could
/// pass. The standard leaves open how a byte of 128 or more is read. With `overflows`, the sums of
/// pairs exceed 16 bits, which only VNNI gets right.
template <Dot kDot>
bool is_exact(bool overflows = false) {
  // `volatile` keeps the compiler from computing the sums at compile time.
  volatile int seed = 1;
  for (std::uint32_t round = 0, random = seed; round < 64; ++round) {
    HWY_ALIGN std::array<std::int8_t, 16> inputs{}, weights{};
    HWY_ALIGN std::array<std::int32_t, 4> expected{};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      random = random * 1664525 + 1013904223;
      const int room = i % 2 == 0 || overflows ? 127 : 127 - std::abs(weights[i - 1]);
      inputs[i] = static_cast<std::int8_t>(random >> 24U);
      weights[i] =
          static_cast<std::int8_t>(static_cast<int>((random >> 8U) % (2 * room + 1)) - room);
      expected[i / 4] += (kDot.mixes_signs ? inputs[i] & 0xff : inputs[i]) * weights[i];
    }
    const Ints sums =
        add_dots<kDot>(hn::Set(kInts, 7), hn::BitCast(kInts, hn::Load(kSigned, inputs.data())),
                       hn::BitCast(kInts, hn::Load(kSigned, weights.data())));
    if (!hn::AllTrue(kInts,
                     hn::Eq(hn::Sub(sums, hn::Set(kInts, 7)), hn::Load(kInts, expected.data()))))
      return false;
  }
  return true;
}

#endif
