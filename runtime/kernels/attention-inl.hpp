// Attention for a few queries at a time, so that no whole score matrix is ever held. Keys and
// values are taken a stretch of pages at a time, which stays in the L1 cache for all of those
// queries.

inline constexpr std::size_t kStretchPages = 4;
inline constexpr std::size_t kStretch = kStretchPages * kPagePositions;
/// Groups of 16 outputs in a tile.
inline constexpr std::size_t kTileGroups = std::max(kSumRegisters / kTileRows / kGroupVectors, 1UL);
inline constexpr std::size_t kAttentionRows = kSumRegisters / (kTileGroups * kGroupVectors);
/// A lone query has registers for more groups, and needs them to keep the adders and memory busy.
inline constexpr std::size_t kLoneGroups =
    std::min(std::bit_floor(kSumRegisters / kGroupVectors), kStretchPages);

/// Sums in registers, for `kRows` queries.
template <std::size_t kRows, std::size_t kGroups>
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

  /// Adds rows [kRows][stride] times groups, each [steps][16], and prefetches the groups `ahead`.
  template <typename Number>
  HWY_INLINE void add(const float* rows, std::size_t stride, const Number* const (&groups)[kGroups],
                      const Number* const (&ahead)[kGroups], std::size_t steps) {
    for (std::size_t step = 0; step < steps; ++step) {
      IMF_UNROLLED for (const Number* group : ahead)
          __builtin_prefetch(group + step * kGroup, 0, kRows == 1 ? kIntoL1 : kIntoL2);
      Floats loaded[kVectors];
      IMF_UNROLLED for (std::size_t v = 0; v < kVectors; ++v) {
        loaded[v] =
            load_numbers(groups[v / kGroupVectors] + step * kGroup + v % kGroupVectors * kLanes);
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
  static constexpr std::size_t kVectors = kGroups * kGroupVectors;
  Floats sums_[kRows][kVectors];
};

/// One call's keys, values and working memory.
struct HeadWork {
  const Attention& attention;
  std::size_t keys, pages;
  float* scores;  ///< [count][score_stride]
  std::size_t score_stride;
  float* sums;  ///< [count][padded(d_kv)]

  // A tile that reaches past the last page or group repeats that page or group, to no effect.
  template <typename Number>
  [[nodiscard]] HeadPage<Number> page(std::size_t index) const {
    return {attention.pages[std::min(index, pages - 1)] + attention.head_offset,
            attention.layout.d_kv};
  }
  template <typename Number>
  [[nodiscard]] const Number* values_of(std::size_t index, std::size_t group) const {
    return page<Number>(index).values(std::min(group, (attention.layout.d_kv - 1) / kGroup));
  }
};

template <typename Number, std::size_t kGroups>
struct ScoreTile {
  template <std::size_t kRows>
  static HWY_NOINLINE void run(const HeadWork& work, std::size_t row, std::size_t first_page) {
    const Attention& attention = work.attention;
    const std::size_t end = std::min(first_page + kStretchPages, work.pages);
    for (std::size_t page = first_page; page < end; page += kGroups) {
      const Number *groups[kGroups], *ahead[kGroups];
      IMF_UNROLLED for (std::size_t g = 0; g < kGroups; ++g) {
        groups[g] = work.page<Number>(page + g).keys();
        if constexpr (HeadPage<Number>::kIsCompact)
          fetch<kIntoL2>(work.page<Number>(page + g).start, 2 * kPagePositions * sizeof(float));
        const std::size_t next = page + g + kStretchPages;
        ahead[g] = next < work.pages ? work.page<Number>(next).keys()
                                     : work.values_of<Number>(next % kStretchPages, 0);
      }
      GroupTile<kRows, kGroups> tile;
      tile.add(attention.queries + row * attention.query_stride, attention.query_stride, groups,
               ahead, attention.layout.d_kv);
      tile.store(work.scores + row * work.score_stride + page * kPagePositions, work.score_stride);
    }
  }
};

template <typename Number, std::size_t kGroups>
struct ValueTile {
  template <std::size_t kRows>
  static HWY_NOINLINE void run(const HeadWork& work, std::size_t row, std::size_t first_page) {
    const std::size_t d_kv = work.attention.layout.d_kv;
    const std::size_t end = std::min(first_page + kStretchPages, work.pages);
    for (std::size_t group = 0; group * kGroup < d_kv; group += kGroups) {
      float* const sums = work.sums + row * padded(d_kv) + group * kGroup;
      GroupTile<kRows, kGroups> tile;
      if (first_page > 0) tile.load(sums, padded(d_kv));
      for (std::size_t page = first_page; page < end; ++page) {
        const Number *groups[kGroups], *ahead[kGroups];
        IMF_UNROLLED for (std::size_t g = 0; g < kGroups; ++g) {
          groups[g] = work.values_of<Number>(page, group + g);
          // Memory is faster when it is asked for several pages at once.
          ahead[g] = kGroups == kStretchPages
                         ? work.values_of<Number>(first_page + kStretchPages + g,
                                                  group + page - first_page)
                         : work.values_of<Number>(page + kStretchPages, group + g);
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
/// sum. The scales of compact keys go into the scores, and those of the values into the weights.
inline float weigh(const HeadWork& work, std::size_t row) {
  const Attention& attention = work.attention;
  float* const scores = work.scores + row * work.score_stride;
  const std::size_t position = attention.first_position + row;
  const std::size_t seen = attention.is_causal ? position + 1 : work.keys;
  const std::size_t end = work.pages * kPagePositions;
  const std::span<const float> bias = attention.bias.values;
  const auto shift = static_cast<std::ptrdiff_t>(attention.bias.zero - position);
  const Floats unseen = splat(-std::numeric_limits<float>::infinity());
  const bool is_compact = attention.layout.is_compact;
  Floats largest = unseen;
  for (std::size_t key = 0; key < end; key += kLanes) {
    Floats score = hn::Load(kFloats, scores + key);
    if (is_compact) {
      const float* const scales = work.page<std::int16_t>(key / kPagePositions).key_scales();
      score = hn::Mul(score, hn::Load(kFloats, scales + key % kPagePositions));
    }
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
    const float* const scales = work.page<std::int16_t>(key / kPagePositions).value_scales();
    IMF_UNROLLED for (std::size_t v = 0; v < kGroupVectors; ++v) {
      float* const at = scores + key + v * kLanes;
      const Floats weight = exp_of_negative(hn::Sub(hn::Load(kFloats, at), largest));
      hn::Store(is_compact ? hn::Mul(weight, hn::Load(kFloats, scales + v * kLanes)) : weight,
                kFloats, at);
      sum[v] = hn::Add(sum[v], weight);
    }
  }
  return sum.total();
}

template <template <typename, std::size_t> typename Tile, typename Number>
void sweep_as(const HeadWork& work) {
  const Tiling tiles(work.attention.count, kAttentionRows);
  const bool is_lone = work.attention.count == 1 && work.pages >= kLoneGroups;
  for (std::size_t page = 0; page < work.pages; page += kStretchPages) {
    if (is_lone) {
      Tile<Number, kLoneGroups>::template run<1>(work, 0, page);
      continue;
    }
    for (std::size_t tile = 0; tile < tiles.count; ++tile)
      run_tile<Tile<Number, kTileGroups>, kAttentionRows>(tiles.rows(tile), work, tiles.first(tile),
                                                          page);
  }
}

template <template <typename, std::size_t> typename Tile>
void sweep(const HeadWork& work) {
  work.attention.layout.is_compact ? sweep_as<Tile, std::int16_t>(work)
                                   : sweep_as<Tile, float>(work);
}

inline void attend(const Attention& attention, float* scratch) {
  const std::size_t keys =
      attention.is_causal ? attention.first_position + attention.count : attention.keys;
  const std::size_t sum_stride = padded(attention.layout.d_kv);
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
    for (std::size_t at = 0; at < attention.layout.d_kv; at += kLanes) {
      const Floats mean = keys == 0
                              ? hn::Zero(kFloats)
                              : hn::Mul(hn::Load(kFloats, scratch + row * sum_stride + at), factor);
      hn::StoreN(mean, kFloats, attention.out + row * attention.out_stride + at,
                 attention.layout.d_kv - at);
    }
  }
}
