// The inner loops of a matmul: a few rows times a block of a panel, with their sums in registers.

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

  static constexpr std::size_t vectors_for(std::size_t rows) {
    // A lone row uses each weight once, and so keeps no weights in registers.
    const bool keeps_weights = !HWY_ARCH_WASM && (rows > 1 || kType == WeightType::i4);
    const std::size_t fitting = std::bit_floor(kRegisters / (keeps_weights ? rows + 1 : rows));
    return std::min(kPanel / kLanes, std::max({fitting, kRegisters / kMostRows, 2UL}));
  }

  template <std::size_t kRows>
  static HWY_NOINLINE void run(const Block& block) {
    constexpr std::size_t kVectors = vectors_for(kRows);
    Fetcher fetcher = block.fetcher;
    for (std::size_t column = 0; column < kPanel; column += kVectors * kLanes) {
      if constexpr (kType == WeightType::i4) {
        add_nibbles<kRows, kVectors>(block, column, fetcher);
      } else {
        add_words<kRows, kVectors>(block, column, fetcher);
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
      return pinned(add_dots<kDot>(sums, splat_word(input), weights));
    }
  }

  using Weights = Columns<kStepping.weight_bytes / kStrip>;

  template <std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void add_step(Vector (&sums)[kRows][kVectors], const std::byte*& input,
                                  Weights& weights) {
    Vector loaded[kVectors];
    IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) loaded[v] = load_weights(weights[v]);
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = add_product(sums[r][v], input + r * kStepping.row_bytes(), loaded[v]);
      }
    }
    weights.skip();
    input += kStepping.operand_bytes;
  }

  template <std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void add_words(const Block& block, std::size_t column, Fetcher& fetcher) {
    float* const stored = block.sums + column;
    Vector sums[kRows][kVectors];
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = hn::BitCast(kTag, hn::Load(kFloats, stored + r * kPanel + v * kLanes));
      }
    }
    Weights weights(block.weights, block.strip_bytes, column);
    const std::byte* input = block.rows;
    const std::byte* const end = input + block.steps * kStepping.operand_bytes;
    do {
      if constexpr (HWY_ARCH_WASM) {
        // With little to prefetch, one `leap` covers the whole block.
        const std::size_t steps = 2 * fetcher.stride < kStepping.weight_bytes ? block.steps : 8;
        const std::byte* const last = input + steps * kStepping.operand_bytes;
        fetcher.leap<kVectors>(steps);
        IMF_ROLLED do add_step(sums, input, weights);
        while (input != last);
      } else {
        constexpr std::size_t kSteps = std::min(kPanel / (kVectors * kLanes), kTurns);
        fetcher.follow<kIntoL2, kVectors>(0);
        IMF_UNROLLED for (std::size_t step = 0; step < kSteps; ++step) {
          add_step(sums, input, weights);
        }
      }
    } while (input != end);
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        hn::Store(hn::BitCast(kFloats, sums[r][v]), kFloats, stored + r * kPanel + v * kLanes);
      }
    }
  }

  /// Adds the products of four inputs with the low or the high nibbles. 16-bit sums can hold a
  /// whole step, since 16 * 15 * 128 is below 2^15.
  template <int kShift, std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void add_four(Ints (&sums)[kRows][kVectors], const std::byte* input,
                                  const Columns<4>& weights) {
    Ints nibbles[kVectors];
    IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
      const Ints both = hn::LoadU(kInts, as<std::int32_t>(weights[v]));
      nibbles[v] = hn::And(hn::ShiftRight<kShift>(both), constant<0x0f0f0f0f>());
    }
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      const Ints four = splat_word(input + r * kStepping.row_bytes());
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = kDot.has_short_sums() ? add_short_dots(sums[r][v], nibbles[v], four)
                                           : add_dots<kDot>(sums[r][v], nibbles[v], four);
      }
    }
  }

  template <std::size_t kRows, std::size_t kVectors>
  static HWY_INLINE void add_nibbles(const Block& block, std::size_t column, Fetcher& fetcher) {
    Columns<4> weights(block.weights, block.strip_bytes, column);
    for (std::size_t step = 0; step < block.steps; ++step) {
      const std::byte* const input = block.rows + step * kStepping.operand_bytes;
      const auto trailer = [&](std::size_t row) {
        return input + row * kStepping.row_bytes() + kStepping.inputs;
      };
      Ints sums[kRows][kVectors];
      IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
        IMF_UNROLLED for (Ints& sum : sums[r]) {
          sum = kDot.has_short_sums() ? hn::Zero(kInts) : splat_word(trailer(r));
        }
      }
      IMF_ROLLED for (std::size_t turn = 0; turn < kTurns; ++turn) {
        fetcher.follow<kIntoL1, kVectors>(turn);
        add_four<0>(sums, input + 8 * turn, weights);
        asm volatile("" ::: "memory");  // Loading the weights again spares registers.
        add_four<4>(sums, input + 8 * turn + 4, weights);
        weights.skip();
      }
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        // An output's scale takes two bytes, where its nibbles take four.
        const Floats scales = load_halves(weights[v] - 2 * ((column + v * kLanes) % kStrip));
        IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
          float* const stored = block.sums + r * kPanel + column + v * kLanes;
          const Ints whole =
              kDot.has_short_sums() ? add_halves(splat_word(trailer(r)), sums[r][v]) : sums[r][v];
          const Floats sum =
              hn::Mul(hn::ConvertTo(kFloats, whole), splat(as<Int4Trailer>(trailer(r))->largest));
          hn::Store(hn::MulAdd(sum, scales, hn::Load(kFloats, stored)), kFloats, stored);
        }
      }
      weights.skip(2 * kStrip);
    }
  }
};
