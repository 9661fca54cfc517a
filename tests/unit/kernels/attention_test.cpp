#include <numbers>
#include <numeric>

#include "kernels/twins.hpp"

namespace imf::native {
namespace {

class Attends : public KernelTest, public testing::WithParamInterface<bool> {
 protected:
  static constexpr int kReach = 20;

  void check(std::size_t d_kv, std::size_t keys, std::size_t count, bool is_causal, bool has_bias) {
    const Floats q = noise(count * d_kv), k = noise(keys * d_kv), v = noise(keys * d_kv);
    const Floats by_distance = noise(2 * kReach + 1, has_bias ? 3 : 1e-30F);
    const auto bias_at = [&](std::ptrdiff_t ahead) {
      return by_distance[std::clamp<std::ptrdiff_t>(ahead, -kReach, kReach) + kReach];
    };
    const std::size_t first = keys - std::min(keys, count);
    Doubles expected(count * d_kv);
    for (std::size_t row = 0; row < count; ++row) {
      Doubles weights(is_causal ? first + row + 1 : keys);
      for (std::size_t key = 0; key < weights.size(); ++key) {
        weights[key] =
            std::exp(std::inner_product(&q[row * d_kv], &q[row * d_kv] + d_kv, &k[key * d_kv],
                                        double{bias_at(key - first - row)}));
      }
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (std::size_t i = 0; i < weights.size() * d_kv; ++i)
        expected[row * d_kv + i % d_kv] += weights[i / d_kv] / total * v[i];
    }

    Floats table;
    constexpr int kEdge = kReach + kPagePositions;
    for (int ahead = -kEdge; has_bias && ahead <= kEdge; ++ahead) table.push_back(bias_at(ahead));
    const HeadLayout layout{.d_kv = d_kv, .is_compact = GetParam()};
    std::size_t together = count;
    expect_twin(expected, layout.is_compact ? 5e-4 : 2e-5, [&](const Kernels& kernels) {
      const std::vector<std::byte*> pages = pages_of(kernels, layout, k, v);
      Floats out(count * d_kv);
      for (std::size_t row = 0; row < count; row += together) {
        kernels.attend({layout,
                        &q[row * d_kv],
                        d_kv,
                        together,
                        first + row,
                        pages.data(),
                        0,
                        keys,
                        is_causal,
                        {table, kEdge},
                        &out[row * d_kv],
                        d_kv},
                       place({}, attention_scratch_floats(keys, d_kv)));
      }
      together = together == 1 ? count : 1;
      return out;
    });
  }

  /// Unused places hold NaN, which must not show.
  std::vector<std::byte*> pages_of(const Kernels& kernels, HeadLayout layout, const Floats& k,
                                   const Floats& v) {
    std::vector<std::byte*> pages;
    for (std::size_t at = 0; at < k.size(); at += layout.d_kv) {
      const std::size_t slot = at / layout.d_kv % kPagePositions;
      if (slot == 0)
        pages.push_back(reinterpret_cast<std::byte*>(place(Floats(layout.bytes() / 4, NAN))));
      kernels.remember(layout, pages.back(), slot, &k[at], &v[at]);
    }
    return pages;
  }
};

TEST_P(Attends, WithAndWithoutAMaskAndABias) {
  for (const std::size_t d_kv : {1, 24, 64, 70}) {
    for (const auto& [keys, count] : {std::pair{1, 1}, {16, 5}, {17, 7}, {64, 2}, {150, 24}}) {
      check(d_kv, keys, count, /*is_causal=*/true, /*has_bias=*/true);
      check(d_kv, keys, count, /*is_causal=*/false, /*has_bias=*/true);
      check(d_kv, keys - 1, count, /*is_causal=*/false, /*has_bias=*/false);
    }
  }
}

// T5's values can pass 65504, which is all that fp16 holds.
TEST_P(Attends, ToKeysAndValuesOfAnySize) {
  const HeadLayout layout{.d_kv = 2, .is_compact = GetParam()};
  const Floats query{1e-9F, 0}, keys{1e9F, 3, 0, 0, 2e9F, -1e9F},
      values{4e12F, -1e12F, 0, 0, 1e-9F, 3e12F};
  const double e = std::numbers::e, total = e + 1 + e * e;
  expect_twin({4e12 * e / total, (3e12 * e * e - 1e12 * e) / total}, 1e-4,
              [&](const Kernels& kernels) {
                Floats out(2);
                kernels.attend({layout,
                                query.data(),
                                2,
                                1,
                                0,
                                pages_of(kernels, layout, keys, values).data(),
                                0,
                                3,
                                false,
                                {},
                                out.data(),
                                2},
                               place({}, attention_scratch_floats(3, 2)));
                return out;
              });
}

TEST(HeadLayout, ACompactOneTakesAboutHalf) {
  EXPECT_EQ((HeadLayout{.d_kv = 64, .is_compact = false}.bytes()), 8192);
  EXPECT_EQ((HeadLayout{.d_kv = 64, .is_compact = true}.bytes()), 4096 + 128);
}

INSTANTIATE_TEST_SUITE_P(FloatsAndCompact, Attends, testing::Bool());

}  // namespace
}  // namespace imf::native
