// Keys and values in their pages, as `HeadLayout` describes them.

static_assert(kPagePositions == kGroup);

/// A head's part of a page. `Number` is float, or std::int16_t for a compact KV cache.
template <typename Number>
struct HeadPage {
  static constexpr bool kIsCompact = !std::is_same_v<Number, float>;

  std::byte* start;
  std::size_t d_kv;

  [[nodiscard]] HWY_INLINE float* key_scales() const { return reinterpret_cast<float*>(start); }
  [[nodiscard]] HWY_INLINE float* value_scales() const { return key_scales() + kPagePositions; }
  [[nodiscard]] HWY_INLINE Number* keys() const {
    return reinterpret_cast<Number*>(key_scales() + (kIsCompact ? 2 * kPagePositions : 0));
  }
  [[nodiscard]] HWY_INLINE Number* values(std::size_t group) const {
    return keys() + (d_kv + group * kGroup) * kPagePositions;
  }
};

inline constexpr hn::Rebind<std::int16_t, FloatTag> kCompact;

HWY_INLINE Floats load_numbers(const float* from) { return hn::Load(kFloats, from); }
HWY_INLINE Floats load_numbers(const std::int16_t* from) {
  return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, hn::Load(kCompact, from)));
}

/// Calls take(first, numbers) with each group of 16, padded with zeros. Returns their scale.
template <typename Number, typename Take>
HWY_INLINE float in_groups(const float* from, std::size_t count, const Take& take) {
  const auto load = [&](std::size_t at) {
    return hn::LoadN(kFloats, from + at, count - std::min(count, at));
  };
  float largest = 0;
  if constexpr (HeadPage<Number>::kIsCompact) {
    // Comparing bits, and not values, lets a NaN win.
    Ints sizes = hn::Zero(kInts);
    for (std::size_t at = 0; at < count; at += kLanes)
      sizes = hn::Max(sizes, hn::BitCast(kInts, hn::Abs(load(at))));
    largest = std::bit_cast<float>(hn::ReduceMax(kInts, sizes));
  }
  const Floats factor = splat(INT16_MAX / (largest + kTiny));
  for (std::size_t first = 0; first < count; first += kGroup) {
    HWY_ALIGN Number numbers[kGroup];
    IMF_UNROLLED_NATIVELY for (std::size_t at = 0; at < kGroup; at += kLanes) {
      if constexpr (HeadPage<Number>::kIsCompact) {
        hn::Store(hn::DemoteTo(kCompact, hn::NearestInt(hn::Mul(load(first + at), factor))),
                  kCompact, numbers + at);
      } else {
        hn::Store(load(first + at), kFloats, numbers + at);
      }
    }
    take(first, numbers);
  }
  return largest / INT16_MAX;
}

template <typename Number>
void remember_as(HeadPage<Number> page, std::size_t slot, const float* key, const float* value) {
  // Attention reads a page's unused keys and scales too, and leftovers could be slow, subnormal
  // numbers.
  if (slot == 0) std::fill(page.start, reinterpret_cast<std::byte*>(page.values(0)), std::byte{});
  const float key_scale = in_groups<Number>(key, page.d_kv, [&](std::size_t first, Number* group) {
    Number* const keys = page.keys() + first * kPagePositions + slot;
    for (std::size_t i = 0; i < std::min(kGroup, page.d_kv - first); ++i)
      keys[i * kPagePositions] = group[i];
  });
  const float value_scale =
      in_groups<Number>(value, page.d_kv, [&](std::size_t first, Number* group) {
        std::copy_n(group, kGroup, page.values(first / kGroup) + slot * kGroup);
      });
  if constexpr (page.kIsCompact) {
    page.key_scales()[slot] = key_scale;
    page.value_scales()[slot] = value_scale;
  }
}

inline void remember(HeadLayout layout, std::byte* head, std::size_t slot, const float* key,
                     const float* value) {
  if (layout.is_compact) return remember_as<std::int16_t>({head, layout.d_kv}, slot, key, value);
  remember_as<float>({head, layout.d_kv}, slot, key, value);
}
