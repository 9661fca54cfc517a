// What this CPU can do beyond the least that its architecture promises, which is all that the
// build assumes.
#pragma once

namespace imf {

/// With FMA, F16C and both BMIs, which came in the same years.
bool has_avx2();
/// The five parts that it has had since Skylake.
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

/// Runs a loop over weights, compiled once more for AVX2 if the CPU has that. Both give the same
/// bits. Whatever `work` calls in its own file is compiled along with it.
template <typename Work>
auto vectorized(const Work& work) {
#ifdef __x86_64__
  if (has_avx2()) return with_avx2(work);
#endif
  return work();
}

}  // namespace imf
