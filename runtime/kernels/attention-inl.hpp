// Attention for a few queries at a time, so that no whole score matrix is ever held. Keys and
// values are taken a stretch of pages at a time, which stays in the L1 cache for all of those
// queries.

static_assert(kPagePositions == kGroup);

inline constexpr std::size_t kStretchPages = 4;
inline constexpr std::size_t kStretch = kStretchPages * kPagePositions;
/// Groups of 16 outputs in a tile.
inline constexpr std::size_t kTileGroups = std::max(kSumRegisters / kTileRows / kGroupVectors, 1UL);
inline constexpr std::size_t kAttentionRows = kSumRegisters / (kTileGroups * kGroupVectors);

/// Sums in registers, for `kRows` queries.
template <std::size_t kRows>
class GroupTile {
 public:
  HWY_INLINE GroupTile() {
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      IMF_UNROLLED for (Floats& sum : sums_[r]) sum = hn::Zero(kFloats);
    }
  }

  HWY_INLINE void load(const float* from, std::size_t stride) {
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        sums_[r][v] = hn::Load(kFloats, from + r * stride + v * kLanes);
      }
    }
  }

  HWY_INLINE void store(float* to, std::size_t stride) const {
    IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        hn::Store(sums_[r][v], kFloats, to + r * stride + v * kLanes);
      }
    }
  }

  /// Adds rows [kRows][stride] times groups, each [steps][16], and fetches the groups `ahead`.
  HWY_INLINE void add(const float* rows, std::size_t stride,
                      const float* const (&groups)[kTileGroups],
                      const float* const (&ahead)[kTileGroups], std::size_t steps) {
    for (std::size_t step = 0; step < steps; ++step) {
      IMF_UNROLLED for (const float* group : ahead) __builtin_prefetch(group + step * kGroup, 0, 2);
      Floats loaded[kVectors];
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        loaded[v] = hn::Load(
            kFloats, groups[v / kGroupVectors] + step * kGroup + v % kGroupVectors * kLanes);
      }
      IMF_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
        const Floats factor = splat(rows[r * stride + step]);
        IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
          sums_[r][v] = hn::MulAdd(factor, loaded[v], sums_[r][v]);
        }
      }
    }
  }

 private:
  static constexpr std::size_t kVectors = kTileGroups * kGroupVectors;
  Floats sums_[kRows][kVectors];
};

/// One call's keys, values and working memory.
struct HeadWork {
  const Attention& attention;
  std::size_t keys, pages;
  float* scores;  ///< [count][score_stride]
  std::size_t score_stride;
  float* sums;  ///< [count][padded(d_kv)]

  // A tile that reaches past the last page, or the last group, repeats it, to no effect.
  [[nodiscard]] const float* keys_of(std::size_t page) const {
    return attention.pages[std::min(page, pages - 1)] + attention.head_offset;
  }
  [[nodiscard]] const float* values_of(std::size_t page, std::size_t group) const {
    const std::size_t last = (attention.d_kv - 1) / kGroup;
    return keys_of(page) + (attention.d_kv + std::min(group, last) * kGroup) * kPagePositions;
  }
};

struct ScoreTile {
  template <std::size_t kRows>
  static HWY_NOINLINE void run(const HeadWork& work, std::size_t row, std::size_t first_page) {
    const Attention& attention = work.attention;
    const std::size_t end = std::min(first_page + kStretchPages, work.pages);
    for (std::size_t page = first_page; page < end; page += kTileGroups) {
      const float *groups[kTileGroups], *ahead[kTileGroups];
      IMF_UNROLLED for (std::size_t g = 0; g < kTileGroups; ++g) {
        groups[g] = work.keys_of(page + g);
        const std::size_t next = page + g + kStretchPages;
        ahead[g] = next < work.pages ? work.keys_of(next) : work.values_of(next % kStretchPages, 0);
      }
      GroupTile<kRows> tile;
      tile.add(attention.queries + row * attention.query_stride, attention.query_stride, groups,
               ahead, attention.d_kv);
      tile.store(work.scores + row * work.score_stride + page * kPagePositions, work.score_stride);
    }
  }
};

struct ValueTile {
  template <std::size_t kRows>
  static HWY_NOINLINE void run(const HeadWork& work, std::size_t row, std::size_t first_page) {
    const std::size_t d_kv = work.attention.d_kv;
    const std::size_t end = std::min(first_page + kStretchPages, work.pages);
    for (std::size_t group = 0; group * kGroup < d_kv; group += kTileGroups) {
      float* const sums = work.sums + row * padded(d_kv) + group * kGroup;
      GroupTile<kRows> tile;
      if (first_page > 0) tile.load(sums, padded(d_kv));
      for (std::size_t page = first_page; page < end; ++page) {
        const float *groups[kTileGroups], *ahead[kTileGroups];
        IMF_UNROLLED for (std::size_t g = 0; g < kTileGroups; ++g) {
          groups[g] = work.values_of(page, group + g);
          ahead[g] = work.values_of(page + kStretchPages, group + g);
        }
        const std::size_t first = page * kPagePositions;
        tile.add(work.scores + row * work.score_stride + first, work.score_stride, groups, ahead,
                 std::min(kPagePositions, work.keys - first));
      }
      tile.store(sums, padded(d_kv));
    }
  }
};

/// Turns a query's scores into weights, which are 0 for keys that it may not see. Returns their
/// sum.
inline float weigh(const HeadWork& work, std::size_t row) {
  const Attention& attention = work.attention;
  float* const scores = work.scores + row * work.score_stride;
  const std::size_t position = attention.first_position + row;
  const std::size_t seen = attention.is_causal ? position + 1 : work.keys;
  const std::size_t end = work.pages * kPagePositions;
  const std::span<const float> bias = attention.bias.values;
  const auto shift = static_cast<std::ptrdiff_t>(attention.bias.zero - position);
  const Floats unseen = splat(-std::numeric_limits<float>::infinity());
  Floats largest = unseen;
  for (std::size_t key = 0; key < end; key += kLanes) {
    Floats score = hn::Load(kFloats, scores + key);
    if (!bias.empty()) {
      const auto at = std::clamp<std::ptrdiff_t>(shift + key, 0, bias.size() - kLanes);
      score = hn::Add(score, hn::LoadU(kFloats, &bias[at]));
    }
    if (key + kLanes > seen)
      score = hn::IfThenElse(hn::FirstN(kFloats, seen - std::min(seen, key)), score, unseen);
    hn::Store(score, kFloats, scores + key);
    largest = hn::Max(largest, score);
  }
  largest = hn::MaxOfLanes(kFloats, largest);
  GroupSum sum;
  for (std::size_t key = 0; key < end; key += kGroup) {
    IMF_UNROLLED for (std::size_t v = 0; v < kGroupVectors; ++v) {
      float* const at = scores + key + v * kLanes;
      const Floats weight = exp_of_negative(hn::Sub(hn::Load(kFloats, at), largest));
      hn::Store(weight, kFloats, at);
      sum[v] = hn::Add(sum[v], weight);
    }
  }
  return sum.total();
}

template <typename Tile>
void sweep(const HeadWork& work) {
  const Tiling tiles(work.attention.count, kAttentionRows);
  for (std::size_t page = 0; page < work.pages; page += kStretchPages) {
    for (std::size_t tile = 0; tile < tiles.count; ++tile)
      run_tile<Tile, kAttentionRows>(tiles.rows(tile), work, tiles.first(tile), page);
  }
}

inline void attend(const Attention& attention, float* scratch) {
  const std::size_t keys =
      attention.is_causal ? attention.first_position + attention.count : attention.keys;
  const std::size_t sum_stride = padded(attention.d_kv);
  const HeadWork work{.attention = attention,
                      .keys = keys,
                      .pages = divide_up(keys, kPagePositions),
                      .scores = scratch + attention.count * sum_stride,
                      // A stride that is a power of two would crowd the rows into few cache sets.
                      .score_stride = round_up(keys, kStretch) + kGroup,
                      .sums = scratch};
  sweep<ScoreTile>(work);
  std::array<float, kAttentionQueries> totals{};
  for (std::size_t row = 0; row < attention.count; ++row) totals[row] = weigh(work, row);
  sweep<ValueTile>(work);
  for (std::size_t row = 0; row < attention.count; ++row) {
    const Floats factor = splat(1 / totals[row]);
    for (std::size_t at = 0; at < attention.d_kv; at += kLanes) {
      const Floats mean = keys == 0
                              ? hn::Zero(kFloats)
                              : hn::Mul(hn::Load(kFloats, scratch + row * sum_stride + at), factor);
      hn::StoreN(mean, kFloats, attention.out + row * attention.out_stride + at,
                 attention.d_kv - at);
    }
  }
}
