#include "support/inflater.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace imf {

Inflater::Inflater(Source source)
    : source_(std::move(source)), deflated_(1 << 17), state_(std::make_unique<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_GZIP_NO_HDR;
}

Inflater::~Inflater() = default;

std::optional<std::size_t> Inflater::read(std::span<char> out) {
  const auto room = static_cast<std::uint32_t>(std::min<std::size_t>(out.size(), UINT32_MAX));
  state_->next_out = reinterpret_cast<std::uint8_t*>(out.data());
  state_->avail_out = room;
  while (state_->avail_out == room && state_->block_state != ISAL_BLOCK_FINISH) {
    if (state_->avail_in == 0) {
      state_->next_in = reinterpret_cast<std::uint8_t*>(deflated_.data());
      state_->avail_in = source_(deflated_);
    }
    const std::uint32_t offered = state_->avail_in;
    if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) return std::nullopt;
    const bool is_stuck = state_->avail_in == offered && state_->avail_out == room;
    if (is_stuck && state_->block_state != ISAL_BLOCK_FINISH) return std::nullopt;
  }
  return room - state_->avail_out;
}

std::uint32_t Inflater::crc() const { return state_->crc; }

}  // namespace imf
