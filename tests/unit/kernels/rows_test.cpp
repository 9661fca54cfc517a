#include <numbers>
#include <numeric>

#include "kernels/twins.hpp"

namespace imf::native {
namespace {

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

}  // namespace
}  // namespace imf::native
