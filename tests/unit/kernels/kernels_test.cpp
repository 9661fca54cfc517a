// Each kernel against a slow twin in doubles, on every instruction set that this CPU has. Those
// with FMA must also agree with each other to the bit.
#include "kernels/kernels.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>

namespace imf::native {
namespace {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

class KernelTest : public testing::Test {
 protected:
  Floats noise(std::size_t count, float size = 1) {
    Floats values(count);
    for (float& value : values) value = std::normal_distribution(0.0F, size)(random_);
    return values;
  }

  /// An aligned copy, padded with zeros.
  float* place(std::span<const float> values, std::size_t room = 0) {
    room = std::max(room, padded(values.size()));
    auto* const out = buffers_.emplace_back().hold<float>(room);
    std::fill(std::ranges::copy(values, out).out, out + room, 0.0F);
    return out;
  }

  static void expect_twin(const Doubles& expected, double tolerance,
                          const std::function<Floats(const Kernels&)>& run) {
    const Floats fastest = run(supported_kernels()[0]);
    for (const Kernels& kernels : supported_kernels()) {
      const Floats actual = run(kernels);
      ASSERT_EQ(actual.size(), expected.size());
      for (std::size_t i = 0; i < actual.size(); ++i) {
        ASSERT_NEAR(actual[i], expected[i], tolerance * (1 + std::abs(expected[i])))
            << kernels.name << " at " << i;
      }
      EXPECT_TRUE(!kernels.has_fma || actual == fastest) << kernels.name;
    }
  }

  std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed)
  std::vector<Buffer> buffers_;
};

TEST_F(KernelTest, ThePortableSetComesLast) {
  EXPECT_EQ(supported_kernels().back().name, "portable");
}

TEST_F(KernelTest, Normalize) {
  for (const std::size_t width : {1, 7, 64, 100, 1472}) {
    const Floats row = noise(width, 30), gains = noise(width);
    const double mean = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / width;
    Doubles expected(padded(width));
    for (std::size_t i = 0; i < width; ++i) expected[i] = row[i] / std::sqrt(mean + 5) * gains[i];
    expect_twin(expected, 1e-6, [&](const Kernels& kernels) {
      float* const values = place(row);
      kernels.normalize(values, width, place(gains), 5, values);
      return Floats(values, values + padded(width));
    });
  }
}

double activation_twin(Activation activation, double x) {
  if (activation == Activation::relu) return std::max(x, 0.0);
  if (activation == Activation::silu) return x / (1 + std::exp(-x));
  if (activation == Activation::gelu) return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

TEST_F(KernelTest, Activate) {
  constexpr std::size_t kRows = 20;
  Floats x = noise(kRows * kPanel, 4);
  std::ranges::copy(Floats{0, -0.0F, 1e-30F, 60, -60, 200, -200, 1e20F, -1e20F}, x.begin());
  const Floats gate = noise(x.size());
  using enum Activation;
  for (const Activation activation : {relu, gelu, gelu_tanh, silu}) {
    for (const bool is_gated : {false, true}) {
      Doubles expected(x.size());
      for (std::size_t i = 0; i < x.size(); ++i)
        expected[i] = activation_twin(activation, x[i]) * (is_gated ? gate[i] : 1);
      expect_twin(expected, 1e-6, [&](const Kernels& kernels) {
        float* const out = place({}, x.size());
        kernels.activate(activation, place(x), is_gated ? place(gate) : nullptr, kRows, out,
                         kPanel);
        return Floats(out, out + x.size());
      });
    }
  }
}

std::vector<_Float16> narrowed(const Floats& floats) {
  std::vector<_Float16> halves(floats.size());
  std::ranges::transform(floats, halves.begin(), [](float x) { return static_cast<_Float16>(x); });
  return halves;
}

/// `prepare` and `multiply` together, since the operand's form is their own affair.
class Products : public KernelTest, public testing::WithParamInterface<WeightType> {
 protected:
  [[nodiscard]] static bool is_quantized() { return GetParam() >= WeightType::i8; }
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  template <typename T>
  static ReadBytes reader_of(const std::vector<T>& stored) {
    return [rest = std::as_bytes(std::span(stored))](std::span<std::byte> out) mutable {
      ASSERT_LE(out.size(), rest.size());
      std::memcpy(out.data(), rest.data(), out.size());
      rest = rest.subspan(out.size());
    };
  }

  /// Also sets `weights_`, as [inputs, outputs].
  Matrix random_matrix(std::size_t inputs, std::size_t outputs) {
    if (GetParam() == WeightType::i4) return random_int4(inputs, outputs);
    if (GetParam() == WeightType::i8) return random_int8(inputs, outputs);
    const Floats floats = noise(inputs * outputs, 0.1F);
    const std::vector<_Float16> halves = narrowed(floats);
    const bool is_half = GetParam() == WeightType::f16;
    weights_ =
        is_half ? Doubles(halves.begin(), halves.end()) : Doubles(floats.begin(), floats.end());
    return pack_matrix(GetParam(), inputs, outputs, is_half ? reader_of(halves) : reader_of(floats),
                       arena_);
  }

  Matrix random_int8(std::size_t inputs, std::size_t outputs) {
    std::vector<std::int8_t> levels(inputs * outputs);
    for (std::size_t i = 0; i < levels.size(); ++i) {  // Each pair is as large as it may be.
      const int size = i / outputs % 2 == 0 ? between(0, 127) : 127 - std::abs(levels[i - outputs]);
      levels[i] = static_cast<std::int8_t>(between(0, 1) == 0 ? size : -size);
    }
    Matrix matrix = pack_matrix(GetParam(), inputs, outputs, reader_of(levels), arena_);
    std::ranges::copy(noise(outputs, 1e-6F), matrix.scales.begin());
    weights_.resize(levels.size());
    for (std::size_t i = 0; i < levels.size(); ++i)
      weights_[i] = 127.0 * levels[i] * matrix.scales[i % outputs];
    return matrix;
  }

  Matrix random_int4(std::size_t inputs, std::size_t outputs) {
    const std::size_t blocks = divide_up(inputs, 32);
    std::vector<std::uint8_t> nibbles(outputs * blocks * 16);
    for (std::uint8_t& two : nibbles) two = between(0, 255);
    const Floats floats = noise(outputs * blocks);
    const std::vector<_Float16> scales = narrowed(floats);
    Matrix matrix = pack_matrix(GetParam(), inputs, outputs, reader_of(nibbles), arena_);
    pack_block_scales(matrix, reader_of(scales));
    std::fill_n(matrix.scales.begin(), outputs, 0x1p-16F);
    weights_.resize(inputs * outputs);
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      const std::size_t at = i % outputs * blocks * 32 + i / outputs;
      const int level = (nibbles[at / 2] >> (at % 2 * 4) & 15) - 8;
      weights_[i] = 127 * 0x1p-16 * level * static_cast<double>(scales[at / 32]);
    }
    return matrix;
  }

  /// Whole numbers, so that the twin's rotation is exact. It draws again rather than meet a tie.
  std::pair<Floats, Doubles> random_row(std::size_t inputs) {
    Floats row(inputs);
    for (float& value : row) value = static_cast<float>(between(-9999, 9999)) / 8192;
    if (!is_quantized()) return {row, Doubles(row.begin(), row.end())};
    const std::size_t block = inputs % 8 == 0 ? std::gcd(inputs, 32UL) : 1;
    Doubles seen(inputs);
    for (std::size_t i = 0; i < inputs; ++i) {
      for (std::size_t j = 0; j < block; ++j)
        seen[i] +=
            row[i / block * block + j] * (std::popcount(i % block & j) % 2 == 0 ? 1.0 : -1.0);
    }
    const std::size_t together = GetParam() == WeightType::i4 ? 32 : inputs;
    for (std::size_t first = 0; first < inputs; first += together) {
      if (!round_to_bytes(std::span(seen).subspan(first, std::min(together, inputs - first))))
        return random_row(inputs);
    }
    return {row, seen};
  }

  /// With one scale. Returns false at a tie.
  static bool round_to_bytes(std::span<double> values) {
    const double largest = std::max(std::ranges::max(values), -std::ranges::min(values)) + 1e-30;
    for (double& value : values) {
      const double level = value * 127 / largest;
      if (std::abs(std::abs(level - std::round(level)) - 0.5) < 5e-5) return false;
      value = std::round(level) * largest / 127;
    }
    return true;
  }

  void check(std::size_t inputs, std::size_t outputs, std::size_t count) {
    const Matrix matrix = random_matrix(inputs, outputs);
    const std::size_t width = padded(outputs);
    const bool adds = count % 2 == 0;
    const Floats before = noise(count * width);
    Doubles expected = adds ? Doubles(before.begin(), before.end()) : Doubles(before.size());
    std::vector<Floats> rows;
    for (std::size_t row = 0; row < count; ++row) {
      const auto [given, seen] = random_row(inputs);
      rows.push_back(given);
      const double* weight = weights_.data();
      for (const double input : seen) {
        for (double *sum = &expected[row * width], *end = sum + outputs; sum != end; ++sum)
          *sum += input * *weight++;
      }
    }
    std::size_t together = kProductRows;
    expect_twin(expected, 2e-5, [&](const Kernels& kernels) {
      const Operand operand = operand_for(matrix, count, buffers_.emplace_back());
      for (std::size_t row = 0; row < count; ++row) kernels.prepare(place(rows[row]), operand, row);
      float* const out = place(before);
      for (std::size_t first = 0; first < count; first += together) {
        for (std::size_t panel = 0; panel < matrix.panels(); ++panel) {
          kernels.multiply({matrix, panel, operand, first, std::min(together, count - first),
                            out + first * width + panel * kPanel, width, adds});
        }
      }
      together = together == kProductRows && count > 6 ? count / 2 : kProductRows;
      return Floats(out, out + before.size());
    });
  }

  Arena arena_;
  Doubles weights_;
};

TEST_P(Products, EveryTile) {
  for (std::size_t rows = 1; rows <= 13; ++rows) check(96, 70, rows);
  check(64, 64, kProductRows + 5);
}

TEST_P(Products, EveryRotationAndOddWidths) {
  for (const std::size_t inputs : {1, 7, 33, 40, 48, 100, 1120}) check(inputs, 1 + inputs % 67, 7);
}

TEST_P(Products, ANaNIsNotRoundedAway) {
  const Matrix matrix = random_matrix(40, 5);
  for (const Kernels& kernels : supported_kernels()) {
    const Operand operand = operand_for(matrix, 1, buffers_.emplace_back());
    float* const row = place(noise(40));
    row[3] = NAN;
    kernels.prepare(row, operand, 0);
    kernels.multiply({matrix, 0, operand, 0, 1, row, kPanel});
    EXPECT_TRUE(std::isnan(row[0])) << kernels.name;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Products,
                         testing::Values(WeightType::f32, WeightType::f16, WeightType::i8,
                                         WeightType::i4));

class Attends : public KernelTest {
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
    const std::vector<float*> pages = pages_of(k, v, d_kv);
    std::size_t together = count;
    expect_twin(expected, 2e-5, [&](const Kernels& kernels) {
      Floats out(count * d_kv);
      for (std::size_t row = 0; row < count; row += together) {
        kernels.attend({d_kv,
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
  std::vector<float*> pages_of(const Floats& k, const Floats& v, std::size_t d_kv) {
    std::vector<float*> pages;
    for (std::size_t i = 0; i < k.size(); ++i) {
      const std::size_t slot = i / d_kv % kPagePositions, column = i % d_kv;
      if (slot + column == 0) pages.push_back(place(Floats(head_floats(d_kv), NAN)));
      pages.back()[column * kPagePositions + slot] = k[i];
      pages.back()[(d_kv + column / 16 * 16) * kPagePositions + slot * 16 + column % 16] = v[i];
    }
    return pages;
  }
};

TEST_F(Attends, WithAndWithoutAMaskAndABias) {
  for (const std::size_t d_kv : {1, 24, 64, 70}) {
    for (const auto& [keys, count] : {std::pair{1, 1}, {16, 5}, {17, 7}, {64, 2}, {150, 24}}) {
      check(d_kv, keys, count, /*is_causal=*/true, /*has_bias=*/true);
      check(d_kv, keys, count, /*is_causal=*/false, /*has_bias=*/true);
      check(d_kv, keys - 1, count, /*is_causal=*/false, /*has_bias=*/false);
    }
  }
}

}  // namespace
}  // namespace imf::native
