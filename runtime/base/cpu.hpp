// Detects CPU features beyond the architecture's baseline, which is all that the build assumes.
#pragma once

namespace imf {

/// Also requires FMA, F16C, BMI1 and BMI2, which arrived in the same years.
bool has_avx2();
/// Requires the five subsets of AVX-512 that CPUs have had since Skylake.
bool has_avx512();
/// Arm's `sdot`, which multiplies bytes in fours.
bool has_arm_dot_product();
/// The instructions for SHA-256, of x86 or of Arm.
bool has_sha256();

#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx2,fma,f16c,bmi2"), gnu::flatten]] auto with_avx2(const Work& work) {
  return work();
}
#endif

/// Runs a loop over weights, using a second copy compiled for AVX2 if the CPU has AVX2. Both copies
/// give the same bits. Whatever `work` calls in its own file is compiled along with it.
template <typename Work>
auto vectorized(const Work& work) {
#ifdef __x86_64__
  if (has_avx2()) return with_avx2(work);
#endif
  return work();
}

}  // namespace imf
