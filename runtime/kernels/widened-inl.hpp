// i8 matmuls in plain WebAssembly, which multiplies nothing narrower than 16 bits. Both operands
// are widened once for each block, and laid out in the order in which a tile reads them.

struct WidenedTile {
  static constexpr std::size_t kMostRows = 4, kVectors = 2;
  static constexpr std::size_t kPasses = kPanel / (kVectors * kLanes);
  /// The steps of a block, each of which becomes two pairs. Its weights take half of the L1 cache.
  static constexpr std::size_t kSteps = 32;

  /// Writes [passes][steps][2][kVectors] vectors.
  static HWY_NOINLINE void widen_weights(Columns<4> weights, std::size_t steps, std::int32_t* out) {
    for (; steps > 0; --steps, weights.skip(), out += 2 * kVectors * kLanes) {
      IMF_UNROLLED for (std::size_t v = 0; v < kPanel / kLanes; ++v) {
        const Ints bytes = hn::Load(kInts, as<std::int32_t>(weights[v]));
        std::int32_t* const even =
            out + (v / kVectors * kSteps * 2 * kVectors + v % kVectors) * kLanes;
        hn::Store(even_bytes(bytes), kInts, even);
        hn::Store(odd_bytes(bytes), kInts, even + kVectors * kLanes);
      }
    }
  }

  /// Writes [steps][2][kMostRows] pairs.
  template <std::size_t kRows>
  static HWY_INLINE void widen_rows(const Block& block, std::int32_t* out) {
    for (std::size_t step = 0; step < block.steps; step += kLanes) {
      Ints words[kMostRows];
      IMF_UNROLLED for (std::size_t r = 0; r < kMostRows; ++r) {
        const std::byte* row =
            block.rows + std::min(r, kRows - 1) * stepping_of(WeightType::i8).row_bytes();
        words[r] = hn::Load(kInts, as<std::int32_t>(row) + step);
      }
      HWY_ALIGN std::int32_t by_step[kLanes * kMostRows];
      hn::StoreInterleaved4(words[0], words[1], words[2], words[3], kInts, by_step);
      IMF_UNROLLED for (std::size_t i = 0; i < kLanes; ++i, out += 2 * kMostRows) {
        const Ints bytes = hn::Load(kInts, by_step + i * kMostRows);
        hn::Store(even_bytes(bytes), kInts, out);
        hn::Store(odd_bytes(bytes), kInts, out + kMostRows);
      }
    }
  }

  template <std::size_t kRows>
  static HWY_NOINLINE void run(const Block& block) {
    HWY_ALIGN std::int32_t pairs[kSteps * 2 * kMostRows];
    widen_rows<kRows>(block, pairs);
    Fetcher fetcher = block.fetcher;
    const std::int32_t* const end = pairs + block.steps * 2 * kMostRows;
    IMF_ROLLED for (std::size_t pass = 0; pass < kPasses; ++pass) {
      auto* const stored = reinterpret_cast<std::int32_t*>(block.sums) + pass * kVectors * kLanes;
      Ints sums[kRows][kVectors];
      IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
        IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = hn::Load(kInts, stored + r * kPanel + v * kLanes);
        }
      }
      const std::int32_t* weights =
          as<std::int32_t>(block.weights) + pass * kSteps * 2 * kVectors * kLanes;
      const std::int32_t* input = pairs;
      fetcher.leap<kVectors>(block.steps);
      IMF_ROLLED do {
        Ints loaded[kVectors];
        IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) loaded[v] =
            hn::Load(kInts, weights + v * kLanes);
        IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
          const Ints pair = hn::Set(kInts, input[r]);
          IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) sums[r][v] =
              add_pairs(sums[r][v], pair, loaded[v]);
        }
        weights += kVectors * kLanes;
        input += kMostRows;
      }
      while (input != end);
      IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
        IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
          hn::Store(sums[r][v], kInts, stored + r * kPanel + v * kLanes);
        }
      }
    }
  }
};

inline void multiply_widened(const Product& product) {
  using Tile = WidenedTile;
  constexpr Stepping kStepping = stepping_of(WeightType::i8);
  HWY_ALIGN float sums[kProductRows * kPanel];
  HWY_ALIGN std::int32_t widened[2 * Tile::kSteps * kPanel];
  std::memset(sums, 0, product.rows * kPanel * sizeof(float));

  const Tiling tiles(product.rows, Tile::kMostRows);
  const std::size_t steps = product.matrix.steps(), strip_bytes = product.matrix.strip_bytes();
  const std::byte* weights = product.matrix.weights + product.panel * kStrips * strip_bytes;
  for (std::size_t step = 0; step < steps; step += Tile::kSteps) {
    const std::size_t count = std::min(Tile::kSteps, steps - step);
    const std::byte* const rows =
        place_of<WeightType::i8>(product.operand, product.first_row, step * kStepping.inputs);
    const FetchPlan fetchers(product, kStepping, step, Tile::kSteps, tiles.count);
    Tile::widen_weights({weights, strip_bytes, 0}, count, widened);
    weights += count * kStepping.weight_bytes;
    for (std::size_t tile = 0; tile < tiles.count; ++tile) {
      const Block block{.rows = rows + tiles.first(tile) * kStepping.row_bytes(),
                        .weights = reinterpret_cast<const std::byte*>(widened),
                        .strip_bytes = 0,
                        .steps = count,
                        .sums = sums + tiles.first(tile) * kPanel,
                        .fetcher = fetchers[tile]};
      run_tile<Tile, Tile::kMostRows>(tiles.rows(tile), block);
    }
  }
  write_sums<WeightType::i8, Dot{}>(product, sums);
}
