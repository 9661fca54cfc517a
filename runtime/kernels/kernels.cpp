// Highway includes this file again for each of its targets.
#include "kernels/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "base/cpu.hpp"

// The tiles need vectors of a known size, and the other targets would add nothing to them.
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE2 | HWY_EMU128 | HWY_SCALAR))
#else
#define HWY_DISABLED_TARGETS HWY_ALL_SVE
#define HWY_COMPILE_ONLY_STATIC
#endif
// Highway's library needs a newer libgcc_s than the wheel's platform tag guarantees.
#define HWY_HEADER_ONLY
#define HWY_TARGET_INCLUDE "kernels.cpp"
#include <hwy/foreach_target.h>
// Highway's other headers must come after foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace imf::native::HWY_NAMESPACE {
namespace {

#include "kernels/vectors-inl.hpp"
// Each group of includes uses the groups before it.
#include "kernels/blocks-inl.hpp"
#include "kernels/dots-inl.hpp"
#include "kernels/pages-inl.hpp"
// The inner loops.
#include "kernels/attention-inl.hpp"
#include "kernels/short_sums-inl.hpp"
#include "kernels/tiles-inl.hpp"
// The callers of the inner loops.
#include "kernels/products-inl.hpp"
#include "kernels/rows-inl.hpp"

template <Dot kDot>
constexpr Kernels kernels_named(std::string_view name) {
  return {.name = name,
          .has_fma = HWY_NATIVE_FMA != 0,
          .float_rate = (HWY_NATIVE_FMA != 0 ? 2 : 1) * kLanes,
          .integer_rate = (kDot.is_fused           ? 8
                           : kDot.has_short_sums() ? 5
                                                   : 3) *
                          kLanes,
          .measure = measure<kDot>,
          .normalize = normalize,
          .prepare = prepare<kDot>,
          .multiply = multiply<kDot>,
          .activate = activate,
          .remember = remember,
          .attend = attend};
}

[[maybe_unused]] constexpr Dot kFused{.is_fused = true};

// Highway offers VNNI only together with Ice Lake's other extensions, which would leave out Cascade
// Lake and every CPU that has VNNI without AVX-512. Highway offers Arm's dot product only with
// bfloat16, which would leave out Apple's M1 and Graviton 2.
#if HWY_TARGET == HWY_AVX3
constexpr std::array kSets{kernels_named<kFused>("AVX-512 VNNI"), kernels_named<Dot{}>("AVX-512")};
#elif HWY_TARGET == HWY_AVX2
constexpr std::array kSets{kernels_named<kFused>("AVX2 VNNI"), kernels_named<Dot{}>("AVX2")};
#elif HWY_ARCH_ARM_A64
constexpr std::array kSets{kernels_named<kFused>("NEON DotProd"), kernels_named<Dot{}>("portable")};
#else
constexpr std::array kSets{kernels_named<Dot{}>("portable")};
#endif

#ifdef __wasm_relaxed_simd__
/// The kernel sets that this WebAssembly engine computes exactly, fastest first.
std::vector<Kernels> relaxed_sets() {
  constexpr Dot kMixed{.mixes_signs = true}, kFusedMixed{.is_fused = true, .mixes_signs = true};
  if (is_exact<kFused>()) return {kernels_named<kFused>("relaxed SIMD, fused")};
  if (!is_exact<kMixed>() || !is_exact<kFusedMixed>()) return {};
  std::vector sets{kernels_named<kMixed>("relaxed SIMD"),
                   kernels_named<kFusedMixed>("relaxed SIMD, fused")};
  if (is_exact<kFusedMixed>(/*overflows=*/true)) std::swap(sets[0], sets[1]);
  return sets;
}
#endif

}  // namespace
}  // namespace imf::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace imf::native {

std::span<const Kernels> supported_kernels() {
  static const std::vector<Kernels> supported = [] {
    std::vector<Kernels> found;
#ifdef __wasm_relaxed_simd__
    found = HWY_NAMESPACE::relaxed_sets();
#endif
#if HWY_TARGETS & HWY_AVX3
    if (has_avx512() && __builtin_cpu_supports("avx512vnni")) found.push_back(N_AVX3::kSets[0]);
    if (has_avx512()) found.push_back(N_AVX3::kSets[1]);
#endif
#if HWY_TARGETS & HWY_AVX2
    if (has_avx2() && __builtin_cpu_supports("avxvnni")) found.push_back(N_AVX2::kSets[0]);
    if (has_avx2()) found.push_back(N_AVX2::kSets[1]);
#endif
    if (has_arm_dot_product()) found.push_back(HWY_NAMESPACE::kSets.front());
    if (found.empty() || HWY_STATIC_TARGET > HWY_AVX2) found.push_back(HWY_NAMESPACE::kSets.back());
    return found;
  }();
  return supported;
}

}  // namespace imf::native
#endif
