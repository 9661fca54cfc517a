// The operations between matmuls: norms, rotation, quantization and activations.

inline void normalize(const float* row, std::size_t width, const float* gains, float epsilon,
                      float* out) {
  GroupSum squares;
  for (std::size_t at = 0; at < padded(width); at += kGroup) {
    IMF_UNROLLED for (std::size_t v = 0; v < kGroupVectors; ++v) {
      const Floats x = hn::Load(kFloats, row + at + v * kLanes);
      squares[v] = hn::MulAdd(x, x, squares[v]);
    }
  }
  const Floats factor = splat(1 / std::sqrt(squares.total() / static_cast<float>(width) + epsilon));
  for (std::size_t at = 0; at < padded(width); at += kLanes) {
    const Floats normed = hn::Mul(hn::Load(kFloats, row + at), factor);
    hn::Store(hn::Mul(normed, hn::LoadU(kFloats, gains + at)), kFloats, out + at);
  }
}

/// Rows are rotated and quantized this many values at a time.
inline constexpr std::size_t kRun = 32;
inline constexpr std::size_t kRunVectors = kRun / kLanes;

/// Swaps each lane with the one `kApart` away.
template <std::size_t kApart>
HWY_INLINE Floats partners_of(Floats x) {
  if constexpr (kApart == 1) {
    return hn::Reverse2(kFloats, x);
  } else if constexpr (kApart == 2) {
    return hn::Shuffle1032(x);
  } else {
    const Ints partners = hn::Xor(hn::Iota(kInts, 0), hn::Set(kInts, kApart));
    return hn::TableLookupLanes(x, hn::IndicesFromVec(kFloats, partners));
  }
}

/// Runs the Hadamard transform's stage that pairs values `kApart` apart, and all later stages.
template <std::size_t kSize, std::size_t kApart = 1>
HWY_INLINE void butterflies(Floats (&run)[kRunVectors]) {
  if constexpr (kApart < kSize && kApart < kLanes) {
    const Ints lanes = hn::Iota(kInts, 0), apart = hn::Set(kInts, kApart);
    const Floats signs =
        hn::IfThenElse(hn::RebindMask(kFloats, hn::TestBit(lanes, apart)), splat(-1), splat(1));
    IMF_UNROLLED for (Floats& x : run) x = hn::MulAdd(x, signs, partners_of<kApart>(x));
  } else if constexpr (kApart < kSize) {
    constexpr std::size_t kVectorsApart = kApart / kLanes;
    IMF_UNROLLED for (std::size_t v = 0; v < kRunVectors; ++v) {
      if ((v & kVectorsApart) != 0) continue;
      const Floats low = run[v], high = run[v | kVectorsApart];
      run[v] = hn::Add(low, high);
      run[v | kVectorsApart] = hn::Sub(low, high);
    }
  }
  if constexpr (kApart < kSize) butterflies<kSize, 2 * kApart>(run);
}

/// Returns the largest magnitude. Comparing bits, and not values, lets a NaN win.
template <std::size_t kSize>
float rotate(float* values, std::size_t width) {
  Ints largest = hn::Zero(kInts);
  for (std::size_t at = 0; at < width; at += kRun) {
    Floats run[kRunVectors];
    IMF_UNROLLED for (std::size_t v = 0; v < kRunVectors; ++v) {
      run[v] = hn::Load(kFloats, values + at + v * kLanes);
    }
    butterflies<kSize>(run);
    IMF_UNROLLED for (std::size_t v = 0; v < kRunVectors; ++v) {
      hn::Store(run[v], kFloats, values + at + v * kLanes);
      largest = hn::Max(largest, hn::BitCast(kInts, hn::Abs(run[v])));
    }
  }
  return std::bit_cast<float>(hn::ReduceMax(kInts, largest));
}

/// Adding this rounds to the nearest integer (ties to even), and leaves it in the lowest bits.
inline constexpr float kRounder = 0x1.8p23F;

/// Quantizes a run to bytes with the zero point `zero`. Returns the sum of their levels.
HWY_INLINE std::uint32_t round_run(const float* values, Floats factor, float zero, std::byte* out) {
  constexpr hn::Rebind<std::uint8_t, FloatTag> kBytes;
  constexpr hn::Rebind<std::uint32_t, FloatTag> kWords;
  auto sums = hn::Zero(kWords);
  IMF_UNROLLED for (std::size_t lane = 0; lane < kRun; lane += kLanes) {
    const auto bits = hn::BitCast(
        kWords, hn::MulAdd(hn::Load(kFloats, values + lane), factor, splat(kRounder + zero)));
    hn::StoreU(hn::TruncateTo(kBytes, bits), kBytes, reinterpret_cast<std::uint8_t*>(out) + lane);
    sums = hn::Add(sums, bits);
  }
  return hn::ReduceSum(kWords, sums) -
         std::bit_cast<std::uint32_t>(kRounder + zero) * std::uint32_t{kRun};
}

inline auto rotation_of(const Operand& operand) {
  return operand.rotation == 32   ? rotate<32>
         : operand.rotation == 16 ? rotate<16>
         : operand.rotation == 8  ? rotate<8>
                                  : rotate<1>;
}

HWY_NOINLINE void quantize_row(float* values, const Operand operand, std::size_t row, float zero) {
  const std::size_t width = padded(operand.inputs);
  operand.largest[row] = rotation_of(operand)(values, width) + kTiny;
  const Floats factor = splat(127 / operand.largest[row]);
  for (std::size_t at = 0; at < width; at += kRun) {
    round_run(values + at, factor, zero, place_of<WeightType::i8>(operand, row, at));
  }
}

HWY_NOINLINE void quantize_runs(float* values, const Operand operand, std::size_t row) {
  const auto rotated = rotation_of(operand);
  for (std::size_t at = 0; at < padded(operand.inputs); at += kRun) {
    std::byte* const out = place_of<WeightType::i4>(operand, row, at);
    const float largest = rotated(values + at, kRun) + kTiny;
    const std::uint32_t sum = round_run(values + at, splat(127 / largest), 0, out);
    const Int4Trailer trailer{.offset = sum * -8U, .largest = largest};
    std::memcpy(out + kRun, &trailer, sizeof trailer);
  }
}

template <Dot kDot>
void prepare(float* values, const Operand& operand, std::size_t row) {
  if (operand.type == WeightType::i8) {
    quantize_row(values, operand, row, kDot.mixes_signs ? 128 : 0);
    if constexpr (kDot.has_short_sums()) measure_row(operand, row);
    return;
  }
  if (operand.type == WeightType::i4) return quantize_runs(values, operand, row);
  for (std::size_t at = 0; at < padded(operand.inputs); at += kPanel)
    std::memcpy(place_of<WeightType::f32>(operand, row, at), values + at, kPanel * sizeof(float));
}

HWY_INLINE Floats sigmoid(Floats x) {
  const Floats small = exp_of_negative(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfNegativeThenElse(x, small, splat(1)), hn::Add(small, splat(1)));
}

/// The normal distribution function, by formula 7.1.26 of Abramowitz and Stegun: within 1e-7.
HWY_INLINE Floats normal_cdf(Floats x) {
  constexpr float kSlope = 0.3275911F / std::numbers::sqrt2_v<float>;
  const Floats t = hn::Div(splat(1), hn::MulAdd(hn::Abs(x), splat(kSlope), splat(1)));
  Floats series = splat(1.061405429F / 2);
  IMF_UNROLLED for (const float term : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    series = hn::MulAdd(series, t, splat(term / 2));
  }
  const Floats tail =
      hn::Mul(hn::Mul(series, t), exp_of_negative(hn::Mul(hn::Mul(x, x), splat(-0.5F))));
  return hn::IfNegativeThenElse(x, tail, hn::Sub(splat(1), tail));
}

template <Activation kActivation>
HWY_INLINE Floats activated(Floats x) {
  if (kActivation == Activation::relu) return hn::IfThenZeroElse(hn::Lt(x, splat(0)), x);
  if (kActivation == Activation::silu) return hn::Mul(x, sigmoid(x));
  if (kActivation == Activation::gelu) return hn::Mul(x, normal_cdf(x));
  // (1 + tanh(u)) / 2 is sigmoid(2 u).
  constexpr float kLinear = 2 * 0.7978845608F, kCubic = kLinear * 0.044715F;
  return hn::Mul(x, sigmoid(hn::Mul(x, hn::MulAdd(hn::Mul(x, x), splat(kCubic), splat(kLinear)))));
}

template <Activation kActivation>
void activate_as(const float* x, const float* gate, std::size_t rows, float* out,
                 std::size_t stride) {
  for (std::size_t row = 0; row < rows; ++row) {
    IMF_UNROLLED_NATIVELY for (std::size_t column = 0; column < kPanel; column += kLanes) {
      Floats value = activated<kActivation>(hn::Load(kFloats, x + row * kPanel + column));
      if (gate != nullptr) value = hn::Mul(value, hn::Load(kFloats, gate + row * kPanel + column));
      hn::Store(value, kFloats, out + row * stride + column);
    }
  }
}

inline void activate(Activation activation, const float* x, const float* gate, std::size_t rows,
                     float* out, std::size_t stride) {
  using enum Activation;
  const auto chosen = activation == relu   ? activate_as<relu>
                      : activation == silu ? activate_as<silu>
                      : activation == gelu ? activate_as<gelu>
                                           : activate_as<gelu_tanh>;
  chosen(x, gate, rows, out, stride);
}
