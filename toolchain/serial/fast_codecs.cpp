#include "serial/fast_codecs.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <vector>

#include "system/digest.hpp"

namespace imf {
namespace {

class IsalInflater {
 public:
  explicit IsalInflater(ByteSource deflated) : deflated_(std::move(deflated)), piece_(1 << 17) {
    isal_inflate_init(&state_);
  }

  std::optional<std::size_t> read(std::span<char> out) {
    const auto room = static_cast<std::uint32_t>(std::min<std::size_t>(out.size(), UINT32_MAX));
    state_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    state_.avail_out = room;
    while (state_.avail_out == room && state_.block_state != ISAL_BLOCK_FINISH) {
      if (state_.avail_in == 0) {
        state_.next_in = reinterpret_cast<std::uint8_t*>(piece_.data());
        state_.avail_in = deflated_(piece_);
      }
      const std::uint32_t offered = state_.avail_in;
      if (isal_inflate(&state_) != ISAL_DECOMP_OK) return std::nullopt;
      const bool is_stuck = state_.avail_in == offered && state_.avail_out == room;
      if (is_stuck && state_.block_state != ISAL_BLOCK_FINISH) return std::nullopt;
    }
    return room - state_.avail_out;
  }

 private:
  ByteSource deflated_;
  std::vector<char> piece_;
  inflate_state state_{};
};

}  // namespace

const Codecs& fast_codecs() {
  static constexpr Codecs kCodecs{
      .inflater = [](ByteSource deflated) -> Inflater {
        return std::bind_front(&IsalInflater::read,
                               std::make_shared<IsalInflater>(std::move(deflated)));
      },
      .crc =
          [](std::uint32_t crc, std::string_view bytes) {
            return crc32_gzip_refl(crc, reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                   bytes.size());
          },
      .sha256 = []() -> std::unique_ptr<Hash> { return std::make_unique<Digest>(); }};
  return kCodecs;
}

}  // namespace imf
