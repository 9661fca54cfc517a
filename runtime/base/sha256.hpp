// SHA-256, with the CPU's instructions for it where there are any.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace imf {

inline constexpr std::size_t kSha256Digits = 64;

class Hash {
 public:
  virtual ~Hash() = default;
  virtual void update(std::string_view bytes) = 0;
  /// Lowercase hex. Ends the hash.
  virtual std::string hex() = 0;
};

class Sha256 final : public Hash {
 public:
  using State = std::array<std::uint32_t, 8>;

  /// Tests pass false, to run the code for any CPU.
  explicit Sha256(bool may_use_extensions = true);
  void update(std::string_view bytes) override;
  std::string hex() override;

 private:
  void (*compress_)(State& state, std::string_view blocks);
  State state_{};
  std::string unfinished_block_;
  std::uint64_t length_ = 0;
};

std::string sha256(std::string_view bytes);

}  // namespace imf
