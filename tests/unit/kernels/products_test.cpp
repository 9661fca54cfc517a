#include <bit>
#include <cstring>
#include <numeric>

#include "kernels/twins.hpp"

namespace imf::native {
namespace {

template <typename T>
ReadBytes reader_of(const std::vector<T>& stored) {
  return [rest = std::as_bytes(std::span(stored))](std::span<std::byte> out) mutable {
    ASSERT_LE(out.size(), rest.size());
    std::memcpy(out.data(), rest.data(), out.size());
    rest = rest.subspan(out.size());
  };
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
    const Matrix plain = random_matrix(inputs, outputs);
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
      Matrix matrix = plain;
      kernels.measure(matrix);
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

// Few rows take shorter blocks of a matrix that is too large for the cache.
TEST_P(Products, FewRowsOfALargeMatrix) {
  for (const std::size_t rows : {1, 3}) check(1120, 440, rows);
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

/// Sums that stay in 16 bits, against whole numbers in plain loops.
class ShortSums : public KernelTest {
 protected:
  // No rotation applies to an odd width. It has a whole block of inputs, and a shorter one.
  static constexpr std::size_t kInputs = 447, kOutputs = 70;
  using Levels = std::function<int(std::size_t input, std::size_t output_or_row)>;

  Levels gaussian(double size, int most) {
    return [=, this](std::size_t, std::size_t) {
      return std::clamp(static_cast<int>(std::normal_distribution(0.0, size)(random_)), -most,
                        most);
    };
  }

  void check(const Levels& weight, const Levels& input, std::size_t rows) {
    std::vector<std::int8_t> weights(kInputs * kOutputs);
    for (std::size_t i = 0; i < kInputs * kOutputs; ++i)
      weights[i] = static_cast<std::int8_t>(weight(i / kOutputs, i % kOutputs));
    std::vector<Floats> inputs(rows, Floats(kInputs));
    Doubles expected(rows * padded(kOutputs));
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < kInputs; ++i) {
        // With one input at 127, rounding leaves the row as it is.
        inputs[row][i] = static_cast<float>(i + 1 == kInputs ? 127 : input(i, row));
        for (std::size_t output = 0; output < kOutputs; ++output)
          expected[row * padded(kOutputs) + output] +=
              127.0 * inputs[row][i] * weights[i * kOutputs + output];
      }
    }
    expect_twin(expected, 1e-7, [&](const Kernels& kernels) {
      Arena arena(weights.size());
      Matrix matrix = pack_matrix(WeightType::i8, kInputs, kOutputs, reader_of(weights), arena);
      std::ranges::fill(matrix.scales, 1);
      kernels.measure(matrix);
      const Operand operand = operand_for(matrix, rows, buffers_.emplace_back());
      for (std::size_t row = 0; row < rows; ++row)
        kernels.prepare(place(inputs[row]), operand, row);
      float* const out = place({}, expected.size());
      for (std::size_t panel = 0; panel < matrix.panels(); ++panel)
        kernels.multiply({matrix, panel, operand, 0, rows, out + panel * kPanel, padded(kOutputs)});
      return Floats(out, out + expected.size());
    });
  }
};

TEST_F(ShortSums, AreExactForWeightsAndRowsOfAnySize) {
  for (const double size : {1, 4, 8, 16, 26, 60}) {
    for (const std::size_t rows : {5, 13}) check(gaussian(size, 63), gaussian(36, 127), rows);
    check(gaussian(size, 63), gaussian(4, 127), 12);
  }
}

// Here the bound is tight: 8 * 32 * 127 fits 15 bits, and 8 * 33 * 127 does not.
TEST_F(ShortSums, AreExactWhereRowsLineUpWithTheWeights) {
  for (const int size : {1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 63}) {
    for (const std::size_t period : {1UL, kInputs}) {
      // Signs that alternate leave no drift, and those that do not leave the most.
      const auto sign = [=](std::size_t input) { return input / period % 2 == 0 ? 1 : -1; };
      check([=](std::size_t i, std::size_t output) { return output == 37 ? size * sign(i) : 0; },
            [=](std::size_t i, std::size_t row) {
              return (row == 2 ? 127 : row == 9 ? -127 : 1) * sign(i);
            },
            12);
    }
  }
}

}  // namespace
}  // namespace imf::native
