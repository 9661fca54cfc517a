#include "archive/codecs.hpp"

#include <zlib.h>

#include <algorithm>
#include <vector>

namespace imf {
namespace {

class ZlibInflater {
 public:
  explicit ZlibInflater(ByteSource deflated) : deflated_(std::move(deflated)), piece_(1 << 17) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ZlibInflater(const ZlibInflater&) = delete;
  ZlibInflater& operator=(const ZlibInflater&) = delete;
  ~ZlibInflater() { inflateEnd(&stream_); }

  std::optional<std::size_t> read(std::span<char> out) {
    const auto room = static_cast<uInt>(std::min<std::size_t>(out.size(), UINT32_MAX));
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = room;
    while (stream_.avail_out == room && status_ == Z_OK) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<Bytef*>(piece_.data());
        stream_.avail_in = deflated_(piece_);
      }
      status_ = inflate(&stream_, Z_NO_FLUSH);
    }
    if (status_ == Z_MEM_ERROR) throw std::bad_alloc();
    if (status_ != Z_OK && status_ != Z_STREAM_END) return std::nullopt;
    return room - stream_.avail_out;
  }

 private:
  ByteSource deflated_;
  std::vector<char> piece_;
  z_stream stream_{};
  int status_ = Z_OK;
};

}  // namespace

const Codecs& portable_codecs() {
  static constexpr Codecs kCodecs{
      .inflater = [](ByteSource deflated) -> Inflater {
        return std::bind_front(&ZlibInflater::read,
                               std::make_shared<ZlibInflater>(std::move(deflated)));
      },
      .crc = [](std::uint32_t crc, std::string_view bytes) -> std::uint32_t {
        return crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
      },
      .sha256 = []() -> std::unique_ptr<Hash> { return std::make_unique<Sha256>(); }};
  return kCodecs;
}

}  // namespace imf
