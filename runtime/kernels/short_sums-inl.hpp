// i8 matmuls whose sums stay in 16 bits for a stretch of steps, and are then widened once. Without
// VNNI that saves up to half of the multiplications. The sums are the same, bit for bit.
//
// Each half of a lane adds two products in each step. Over a stretch, the Cauchy-Schwarz inequality
// bounds that sum by |x| |w|, where x and w are the inputs and the weights that the half sees. The
// 128 that is added to each input makes the sum drift by a further 128 times the sum of w. A
// centred sum starts from minus that drift, and so allows a longer stretch.

inline constexpr Stepping kByteStepping = stepping_of(WeightType::i8);
inline constexpr std::size_t kBlockGroups = kByteStepping.block_steps / kTurns;
static_assert(kBlockGroups == 1U << (kStretchLengths - 1));
/// A row's squared norms are kept in this unit, rounded up, so that they fit 15 bits.
inline constexpr int kNormShift = 6;

inline constexpr hn::RebindToUnsigned<decltype(kShorts)> kCounts;
using Counts = hn::Vec<decltype(kCounts)>;

HWY_INLINE Ints add_squares(Ints halves, Ints signed_bytes) {
  const Ints sizes = hn::BitCast(kInts, hn::Abs(hn::BitCast(kSigned, signed_bytes)));
  return add_short_dots(halves, sizes, sizes);
}

/// Fills a row's part of `Operand::norms`.
HWY_MAYBE_UNUSED inline void measure_row(const Operand& operand, std::size_t row) {
  const std::size_t width = padded(operand.inputs);
  StretchNorms* norms = operand.norms + row;
  for (std::size_t first = 0; first < width; first += kByteStepping.block_inputs()) {
    const auto* const words = as<std::int32_t>(place_of<WeightType::i8>(operand, row, first));
    const std::size_t steps = std::min(width - first, kByteStepping.block_inputs()) / 4;
    HWY_ALIGN std::int32_t squares[kByteStepping.block_steps]{};  // Two halves in each.
    for (std::size_t step = 0; step < steps; step += kLanes) {
      const Ints bytes = hn::Xor(hn::Load(kInts, words + step), hn::Set(kInts, ~0x7f7f7f7f));
      const Ints raised = add_squares(hn::Set(kInts, ((1 << kNormShift) - 1) * 0x10001), bytes);
      hn::Store(hn::BitCast(kInts, hn::ShiftRight<kNormShift>(hn::BitCast(kCounts, raised))), kInts,
                squares + step);
    }
    *norms = {};
    IMF_UNROLLED_NATIVELY for (std::size_t folds = 1; folds <= kStretchLengths + 1; ++folds) {
      // Each fold adds neighbouring sums, so the second leaves one for each group.
      Counts largest = hn::Zero(kCounts);
      const std::size_t count = kByteStepping.block_steps >> folds;
      for (std::size_t at = 0; at < count; at += kLanes) {
        const Ints low = hn::Load(kInts, squares + 2 * at);
        const Ints high =
            count < kLanes ? hn::Zero(kInts) : hn::Load(kInts, squares + 2 * at + kLanes);
        const Ints sums =
            hn::Add(hn::ConcatEven(kInts, high, low), hn::ConcatOdd(kInts, high, low));
        hn::Store(sums, kInts, squares + at);
        largest = hn::Max(largest, hn::BitCast(kCounts, sums));
      }
      if (folds > 1)
        (*norms)[folds - 2] = static_cast<std::int16_t>(hn::ReduceMax(kCounts, largest));
    }
    norms += operand.rows;
  }
}

/// The largest squared norm of a row, in its stored unit, for which |x| |w| stays within `room`.
inline std::int16_t norm_limit(std::int64_t room, std::int64_t squares) {
  if (room < 0 || squares == UINT16_MAX) return -1;
  return static_cast<std::int16_t>(std::min<std::int64_t>(
      room * room / std::max<std::int64_t>(squares, 1) >> kNormShift, INT16_MAX));
}

inline StretchLimits limits_of(const std::byte* block, std::size_t strip_bytes, std::size_t steps) {
  Counts most_squares[kStretchLengths], most_drift[kStretchLengths];
  for (std::size_t length = 0; length < kStretchLengths; ++length)
    most_squares[length] = most_drift[length] = hn::Zero(kCounts);
  for (std::size_t column = 0; column < kPanel; column += kLanes) {
    Columns<4> weights(block, strip_bytes, column);
    Counts squares[kBlockGroups], drifts[kBlockGroups];
    for (std::size_t i = 0; i < kBlockGroups; ++i) {
      // The bound on pairs keeps a group's squares below 2^16.
      Ints square = hn::Zero(kInts), drift = square;
      for (std::size_t turn = 0; turn < kTurns && i * kTurns < steps; ++turn, weights.skip()) {
        const Ints bytes = hn::Load(kInts, as<std::int32_t>(weights[0]));
        square = add_squares(square, bytes);
        drift = add_short_dots(drift, hn::Set(kInts, 0x01010101), bytes);
      }
      squares[i] = hn::BitCast(kCounts, square);
      drifts[i] = hn::BitCast(kCounts, drift);
    }
    for (std::size_t length = 0; length < kStretchLengths; ++length) {
      for (std::size_t i = 0; i < kBlockGroups >> length; ++i) {
        if (length > 0) {
          squares[i] = hn::SaturatedAdd(squares[2 * i], squares[2 * i + 1]);
          drifts[i] = hn::Add(drifts[2 * i], drifts[2 * i + 1]);
        }
        const Counts size = hn::BitCast(kCounts, hn::Abs(hn::BitCast(kShorts, drifts[i])));
        most_squares[length] = hn::Max(most_squares[length], squares[i]);
        most_drift[length] = hn::Max(most_drift[length], size);
      }
    }
  }
  StretchLimits limits{};
  limits.plain.fill(-1);
  limits.centred.fill(-1);
  for (std::size_t length = 0; length < kStretchLengths; ++length) {
    const int squares = hn::ReduceMax(kCounts, most_squares[length]);
    const int drift = hn::ReduceMax(kCounts, most_drift[length]);
    limits.plain[length] = norm_limit(INT16_MAX - 128 * drift, squares);
    limits.centred[length] = norm_limit(INT16_MAX, squares);
  }
  return limits;
}

template <Dot kDot>
void measure(Matrix& matrix) {
  if constexpr (kDot.has_short_sums()) {
    if (matrix.type != WeightType::i8) return;
    const std::size_t steps = matrix.steps();
    for (std::size_t panel = 0; panel < matrix.panels(); ++panel) {
      for (std::size_t step = 0; step < steps; step += kByteStepping.block_steps) {
        matrix.limits.push_back(limits_of(
            matrix.weights + panel * matrix.panel_bytes() + step * kByteStepping.weight_bytes,
            matrix.strip_bytes(), steps - step));
      }
    }
  }
}

/// What centred sums leave out of a block.
struct Drifts {
  /// The drift before each group, in 16-bit halves that wrap around.
  HWY_ALIGN std::int32_t before[kBlockGroups + 1][kPanel];
  HWY_ALIGN std::int32_t totals[kPanel];

  HWY_NOINLINE void find(const Block& block) {
    constexpr std::size_t kVectors = std::min(kPanel / kLanes, 8UL);
    for (std::size_t column = 0; column < kPanel; column += kVectors * kLanes) {
      Columns<4> weights(block.weights, block.strip_bytes, column);
      Ints sums[kVectors];
      IMF_UNROLLED for (Ints& sum : sums) sum = hn::Zero(kInts);
      for (std::size_t group = 0;; ++group) {
        IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
          hn::Store(hn::BitCast(kInts, hn::ShiftLeft<7>(hn::BitCast(kShorts, sums[v]))), kInts,
                    before[group] + column + v * kLanes);
        }
        if (group * kTurns == block.steps) break;
        IMF_UNROLLED_NATIVELY for (std::size_t turn = 0; turn < kTurns; ++turn, weights.skip()) {
          IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
            sums[v] = pinned(add_short_dots(sums[v], constant<0x01010101>(),
                                            hn::Load(kInts, as<std::int32_t>(weights[v]))));
          }
        }
      }
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        hn::Store(hn::ShiftLeft<7>(add_halves(hn::Zero(kInts), sums[v])), kInts,
                  totals + column + v * kLanes);
      }
    }
  }
};

/// Adds centred sums of `kGroups` groups of steps. With 0, it adds plain sums of any length.
template <std::size_t kGroups>
struct ShortTile {
  static constexpr std::size_t kVectors = std::max(kSumRegisters / kTileRows, 2UL);

  template <std::size_t kRows>
  static HWY_INLINE void add_step(Ints (&halves)[kRows][kVectors], const std::byte*& input,
                                  Columns<4>& weights) {
    Ints loaded[kVectors];
    IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
      loaded[v] = hn::Load(kInts, as<std::int32_t>(weights[v]));
    }
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      const Ints four = splat_word(input + r * kByteStepping.row_bytes());
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        halves[r][v] = pinned(add_short_dots(halves[r][v], four, loaded[v]));
      }
    }
    weights.skip();
    input += kByteStepping.operand_bytes;
  }

  template <std::size_t kRows>
  static HWY_INLINE void add_stretch(Ints (&halves)[kRows][kVectors], std::size_t steps,
                                     const std::byte*& input, Columns<4>& weights,
                                     Fetcher& fetcher) {
    const std::byte* const last = input + steps * kByteStepping.operand_bytes;
    if constexpr (HWY_ARCH_WASM) {
      fetcher.leap<kVectors>(steps);
      IMF_ROLLED do add_step(halves, input, weights);
      while (input != last);
    } else {
      constexpr std::size_t kUnrolled = std::max(kGroups, 1UL) * kTurns;
      do {
        IMF_UNROLLED for (std::size_t turn = 0; turn < kUnrolled; ++turn) {
          fetcher.follow<kIntoL2, kVectors>(turn % kTurns);
          add_step(halves, input, weights);
        }
      } while (kGroups == 0 && input != last);
    }
  }

  template <std::size_t kRows>
  static HWY_NOINLINE void run(const Block& block, std::size_t groups, const Drifts& drifts) {
    Fetcher fetcher = block.fetcher;
    const std::byte* const end = block.rows + block.steps * kByteStepping.operand_bytes;
    for (std::size_t column = 0; column < kPanel; column += kVectors * kLanes) {
      Columns<4> weights(block.weights, block.strip_bytes, column);
      auto* stored = reinterpret_cast<std::int32_t*>(block.sums) + column;
      const std::int32_t* drift = drifts.before[0] + column;
      // `Matrix::offsets` subtracts the drift from every sum, so a centred sum must add it back.
      IMF_UNROLLED_NATIVELY for (std::size_t r = 0; kGroups > 0 && r < kRows; ++r) {
        IMF_UNROLLED for (std::size_t at = 0; at < kVectors * kLanes; at += kLanes) {
          std::int32_t* const sum = stored + r * kPanel + at;
          hn::Store(hn::Add(hn::Load(kInts, sum), hn::Load(kInts, drifts.totals + column + at)),
                    kInts, sum);
        }
      }
      const std::byte* input = block.rows;
      do {
        Ints halves[kRows][kVectors];
        IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
          const auto before = [&](std::size_t group) {
            return hn::BitCast(kShorts, hn::Load(kInts, drift + group * kPanel + v * kLanes));
          };
          const auto start = kGroups > 0 ? hn::Sub(before(0), before(kGroups)) : hn::Zero(kShorts);
          IMF_UNROLLED for (auto& of_row : halves) of_row[v] = hn::BitCast(kInts, start);
        }
        drift += kGroups * kPanel;
        const std::size_t left = (end - input) / kByteStepping.operand_bytes;
        add_stretch(halves, kGroups > 0 ? kGroups * kTurns : std::min(groups * kTurns, left), input,
                    weights, fetcher);
        // Without this, GCC keeps a pointer to each sum, and runs out of registers.
        if constexpr (!HWY_ARCH_WASM) asm volatile("" : "+r"(stored)::"memory");
        IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
          IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
            std::int32_t* const sum = stored + r * kPanel + v * kLanes;
            hn::Store(add_halves(hn::Load(kInts, sum), halves[r][v]), kInts, sum);
          }
        }
      } while (input != end);
    }
  }
};

/// Adds one block of a matmul, tile by tile, in the longest stretches that are sure to fit 16 bits.
template <std::size_t kMostRows>
class ShortSums {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): `drifts_` is filled when it is needed.
  ShortSums(const Product& product, std::size_t block) : product_(product), block_(block) {}

  /// Returns false, and adds nothing, if not even the shortest stretch is sure to fit. The product
  /// has over `kFewRows`, so a tile is at least half full.
  HWY_INLINE bool add(const Block& block, std::size_t first_row, std::size_t rows) {
    const Operand& operand = product_.operand;
    const StretchNorms* of_row =
        operand.norms + block_ * operand.rows + product_.first_row + first_row;
    // The norms come from another thread, or from an outer cache level.
    __builtin_prefetch(of_row + operand.rows);
    auto norms = hn::Zero(kLengths);
    for (std::size_t row = 0; row < rows; ++row)
      norms = hn::Max(norms, hn::LoadU(kLengths, of_row[row].data()));
    const auto longest = [&](const StretchNorms& limits) {
      const auto fits = hn::Le(norms, hn::LoadU(kLengths, limits.data()));
      std::uint8_t bits[8];
      hn::StoreMaskBits(kLengths, fits, bits);
      return std::bit_floor(std::size_t{bits[0]});
    };
    const StretchLimits& limits =
        product_.matrix
            .limits[product_.panel * divide_up(operand.inputs, kByteStepping.block_inputs()) +
                    block_];
    __builtin_prefetch(&limits + 2);
    const std::size_t plain = longest(limits.plain);
    // In WebAssembly, stretches as short as the centred ones gain nothing.
    if constexpr (!HWY_ARCH_WASM) {
      const bool is_worth_centring = plain < 2 && product_.rows >= kRowsWorthCentring;
      if (const std::size_t centred = is_worth_centring ? longest(limits.centred) : 0) {
        if (!std::exchange(has_drifts_, true)) drifts_.find(block);
        centred > 1 ? run_tile<ShortTile<2>, kMostRows, kMostRows / 2 + 1>(rows, block, 2, drifts_)
                    : run_tile<ShortTile<1>, kMostRows, kMostRows / 2 + 1>(rows, block, 1, drifts_);
        return true;
      }
    }
    if (plain > 0) run_tile<ShortTile<0>, kMostRows, kMostRows / 2>(rows, block, plain, drifts_);
    return plain > 0;
  }

 private:
  /// Finding the drifts costs about as much as two rows.
  static constexpr std::size_t kRowsWorthCentring = 10;
  static_assert(kFewRows + 1 >= kMostRows / 2 && kRowsWorthCentring > kMostRows + 1);
  static constexpr hn::Full128<std::int16_t> kLengths{};

  const Product& product_;
  std::size_t block_;
  bool has_drifts_ = false;
  Drifts drifts_;
};
