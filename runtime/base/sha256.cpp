#include "base/sha256.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include <cstring>
#include "base/cpu.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace imf {
namespace {

constexpr std::size_t kHashBlockBytes = 64;

/// FIPS 180-4's constants: the first 32 bits of the fraction of each prime's square or cube root.
template <std::size_t kCount>
constexpr std::array<std::uint32_t, kCount> roots_of_primes(int degree) {
  std::array<std::uint32_t, kCount> fractions{};
  for (std::uint32_t number = 2, found = 0; found < kCount; ++number) {
    std::uint32_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor < number) continue;
    __uint128_t root = 0;
    for (__uint128_t bit = 1ULL << 36U; bit > 0; bit /= 2) {
      const __uint128_t guess = root | bit;
      if (guess * guess * (degree == 3 ? guess : 1) <= __uint128_t{number} << (32 * degree))
        root = guess;
    }
    fractions[found++] = static_cast<std::uint32_t>(root);
  }
  return fractions;
}

constexpr auto kFirstState = roots_of_primes<8>(2);
alignas(16) constexpr auto kRoundKeys = roots_of_primes<64>(3);

void compress_block(Sha256::State& state, const char* block) {
  using std::rotr;
  auto [a, b, c, d, e, f, g, h] = state;
  std::array<std::uint32_t, 16> words{};
  std::memcpy(words.data(), block, sizeof words);
#pragma GCC unroll 64
  for (std::size_t round = 0; round < kRoundKeys.size(); ++round) {
    std::uint32_t& word = words[round % 16];
    if (round < 16) {
      word = __builtin_bswap32(word);
    } else {
      const std::uint32_t far = words[(round + 1) % 16], near = words[(round + 14) % 16];
      word += (rotr(far, 7) ^ rotr(far, 18) ^ far >> 3U) + words[(round + 9) % 16] +
              (rotr(near, 17) ^ rotr(near, 19) ^ near >> 10U);
    }
    const std::uint32_t sum = h + kRoundKeys[round] + word + (g ^ (e & (f ^ g))) +
                              (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25));
    const std::uint32_t mix = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + (b ^ ((a ^ b) & (b ^ c)));
    h = g, g = f, f = e, e = d + sum, d = c, c = b, b = a, a = sum + mix;
  }
  for (std::size_t i = 0; const std::uint32_t value : {a, b, c, d, e, f, g, h}) state[i++] += value;
}

void compress_anywhere(Sha256::State& state, std::string_view blocks) {
  static_assert(std::endian::native == std::endian::little);
  vectorized([&] {
    for (std::size_t at = 0; at < blocks.size(); at += kHashBlockBytes)
      compress_block(state, &blocks[at]);
  });
}

#ifdef __x86_64__

[[gnu::target("sha,sse4.1")]] void compress_with_extensions(Sha256::State& state,
                                                            std::string_view blocks) {
  const auto load = [](const void* from) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  };
  const __m128i big_endian = _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
  // The instructions take the state as (a, b, e, f) and (c, d, g, h), from the highest lane down.
  constexpr std::array kOrder{5, 4, 1, 0, 7, 6, 3, 2};
  Sha256::State lanes{};
  for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = state[kOrder[i]];
  __m128i abef = load(lanes.data()), cdgh = load(&lanes[4]);
  for (std::size_t at = 0; at < blocks.size(); at += kHashBlockBytes) {
    const __m128i old_abef = abef, old_cdgh = cdgh;
    __m128i oldest{}, older{}, newer{}, newest{};
#pragma GCC unroll 16
    for (std::size_t step = 0; step < 16; ++step) {
      const __m128i words =
          step < 4 ? _mm_shuffle_epi8(load(&blocks[at + 16 * step]), big_endian)
                   : _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(oldest, older),
                                                        _mm_alignr_epi8(newest, newer, 4)),
                                          newest);
      const __m128i keyed = _mm_add_epi32(words, load(&kRoundKeys[4 * step]));
      cdgh = _mm_sha256rnds2_epu32(cdgh, abef, keyed);
      abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(keyed, 0x0e));
      oldest = older, older = newer, newer = newest, newest = words;
    }
    abef = _mm_add_epi32(abef, old_abef);
    cdgh = _mm_add_epi32(cdgh, old_cdgh);
  }
  _mm_storeu_si128(reinterpret_cast<__m128i*>(lanes.data()), abef);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(&lanes[4]), cdgh);
  for (std::size_t i = 0; i < lanes.size(); ++i) state[kOrder[i]] = lanes[i];
}

#elif defined(__aarch64__)

[[gnu::target("+crypto")]] void compress_with_extensions(Sha256::State& state,
                                                         std::string_view blocks) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(blocks.data());
  uint32x4_t abcd = vld1q_u32(state.data()), efgh = vld1q_u32(&state[4]);
  for (std::size_t at = 0; at < blocks.size(); at += kHashBlockBytes) {
    const uint32x4_t old_abcd = abcd, old_efgh = efgh;
    uint32x4_t oldest{}, older{}, newer{}, newest{};
#pragma GCC unroll 16
    for (std::size_t step = 0; step < 16; ++step) {
      const uint32x4_t words =
          step < 4 ? vreinterpretq_u32_u8(vrev32q_u8(vld1q_u8(bytes + at + 16 * step)))
                   : vsha256su1q_u32(vsha256su0q_u32(oldest, older), newer, newest);
      const uint32x4_t keyed = vaddq_u32(words, vld1q_u32(&kRoundKeys[4 * step])), before = abcd;
      abcd = vsha256hq_u32(abcd, efgh, keyed);
      efgh = vsha256h2q_u32(efgh, before, keyed);
      oldest = older, older = newer, newer = newest, newest = words;
    }
    abcd = vaddq_u32(abcd, old_abcd);
    efgh = vaddq_u32(efgh, old_efgh);
  }
  vst1q_u32(state.data(), abcd);
  vst1q_u32(&state[4], efgh);
}

#else

constexpr auto compress_with_extensions = compress_anywhere;

#endif

}  // namespace

Sha256::Sha256(bool may_use_extensions)
    : compress_(may_use_extensions && has_sha256() ? compress_with_extensions : compress_anywhere),
      state_(kFirstState) {}

void Sha256::update(std::string_view bytes) {
  length_ += bytes.size();
  if (!unfinished_block_.empty()) {
    const std::string_view taken = bytes.substr(0, kHashBlockBytes - unfinished_block_.size());
    bytes.remove_prefix(taken.size());
    unfinished_block_ += taken;
    if (unfinished_block_.size() < kHashBlockBytes) return;
    compress_(state_, unfinished_block_);
  }
  const std::size_t whole = bytes.size() - bytes.size() % kHashBlockBytes;
  compress_(state_, bytes.substr(0, whole));
  unfinished_block_ = bytes.substr(whole);
}

std::string Sha256::hex() {
  const std::uint64_t bits = 8 * length_;
  std::string padding = "\x80";
  while ((length_ + padding.size() + sizeof bits) % kHashBlockBytes != 0) padding += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) padding += static_cast<char>(bits >> shift);
  update(padding);
  return fmt::format("{:08x}", fmt::join(state_, ""));
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.update(bytes);
  return hash.hex();
}

}  // namespace imf
