#include "base/sha256.hpp"

#include <gtest/gtest.h>
#include <openssl/sha.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

namespace {

TEST(Sha256, AgreesWithOpenSslAtEveryLengthAndInAnyPieces) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): it must repeat.
  for (std::string bytes; bytes.size() < 400; bytes += static_cast<char>(random())) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> expected{};
    SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), expected.data());
    for (const bool may_use_extensions : {false, true}) {
      imf::Sha256 hash(may_use_extensions);
      for (std::string_view rest = bytes, piece; !rest.empty(); rest.remove_prefix(piece.size()))
        hash.update(piece = rest.substr(0, random() % 200));
      EXPECT_EQ(hash.hex(), fmt::format("{:02x}", fmt::join(expected, ""))) << bytes.size();
    }
  }
}

}  // namespace
