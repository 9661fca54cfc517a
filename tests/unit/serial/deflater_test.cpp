// zlib's inflater is the oracle.
#include "serial/deflater.hpp"

#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "archive/codecs.hpp"
#include "system/digest.hpp"

namespace imf {
namespace {

std::string deflated(std::string_view bytes, std::size_t piece_size = 1 << 20,
                     bool pieces_differ = false) {
  Deflater deflater(
      [&] {
        const std::string_view piece = bytes.substr(0, piece_size);
        bytes.remove_prefix(piece.size());
        return piece;
      },
      pieces_differ);
  std::string result;
  for (std::string_view piece; !(piece = deflater.next()).empty();) result += piece;
  return result;
}

std::string inflated(std::string_view bytes) {
  const Inflater inflater = portable_codecs().inflater([&](std::span<char> out) {
    const std::size_t count = bytes.copy(out.data(), out.size());
    bytes.remove_prefix(count);
    return count;
  });
  std::string result, piece(1 << 16, '\0');
  while (const std::size_t count = inflater(piece).value()) result.append(piece, 0, count);
  return result;
}

/// Bytes that hold `bits` bits of noise each.
std::string noisy_bytes(std::size_t size, unsigned bits) {
  std::mt19937 random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> (32 - bits));
  return bytes;
}

TEST(Deflater, AnySizeComesBack) {
  constexpr std::size_t kBlock = 1 << 18;
  for (const std::size_t size : {0UL, 1UL, 3UL, 4UL, 5UL, 259UL, kBlock - 1, kBlock, kBlock + 1}) {
    for (const std::string& bytes : {std::string(size, 'x'), noisy_bytes(size, 8)})
      EXPECT_TRUE(inflated(deflated(bytes)) == bytes) << size;
  }
}

TEST(Deflater, RepeatsOfEveryLengthAndOfEachRangeOfDistancesComeBack) {
  std::string bytes = noisy_bytes(40'000, 8);
  for (std::size_t length = 3; length < 300; ++length) bytes += bytes.substr(0, length) + '!';
  for (std::size_t distance = 1; distance < 40'000; distance += 1 + distance / 4) {
    bytes += std::string(20, '\0') + "a mark" + std::string(distance, '\0') + "a mark";
    for (int i = 0; i < 20; ++i) bytes += bytes[bytes.size() - distance];
  }
  EXPECT_TRUE(inflated(deflated(bytes)) == bytes);
}

TEST(Deflater, CountsThatWouldNeedLongCodesComeBack) {
  std::string bytes = noisy_bytes(200'000, 7);
  for (std::size_t rare = 0, count = 1, before = 1, at = 0; rare < 16; ++rare) {
    for (std::size_t i = 0; i < count; ++i) bytes[at += 37] = static_cast<char>(128 + rare);
    before = std::exchange(count, count + before);
  }
  EXPECT_TRUE(inflated(deflated(bytes)) == bytes);
}

TEST(Deflater, NoiseShrinksToItsEntropyAndRunsToAlmostNothing) {
  EXPECT_LT(deflated(noisy_bytes(600'000, 6)).size(), 600'000 * 6.05 / 8);
  EXPECT_LT(deflated(std::string(600'000, '\0')).size(), 6000U);
}

TEST(Deflater, FewLevelsShrinkToTheirEntropyAlthoughTheyRepeatByChance) {
  EXPECT_LT(deflated(noisy_bytes(600'000, 3)).size(), 600'000 * 3.15 / 8);
}

TEST(Deflater, PiecesThatDifferGetCodesOfTheirOwn) {
  const std::string bytes = noisy_bytes(40'000, 3) + noisy_bytes(40'000, 7);
  const std::string apart = deflated(bytes, 40'000, /*pieces_differ=*/true);
  EXPECT_LT(apart.size(), 80'000 * 5.15 / 8);
  EXPECT_TRUE(inflated(apart) == bytes);
}

TEST(Deflater, GivesTheSameBytesOnEveryMachineAndForPiecesOfAnySize) {
  const std::string bytes = noisy_bytes(300'000, 7) + noisy_bytes(30'000, 2);
  for (const std::size_t piece_size : {1000, 1 << 20})
    EXPECT_EQ(sha256(deflated(bytes, piece_size)).substr(0, 16), "d68b55b0301fa849");
}

}  // namespace
}  // namespace imf
