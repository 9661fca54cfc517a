#include "archive/zip_stream.hpp"

#include <algorithm>

#include "archive/zip_headers.hpp"
#include "base/errors.hpp"

namespace imf {

ZipStream::ZipStream(std::string name, ByteSource source)
    : ZipMembers(std::move(name)), source_(std::move(source)) {}

std::size_t ZipStream::read_some(std::span<char> out) {
  const std::size_t count = out.empty() ? 0 : source_(out);
  if (count == 0 && !out.empty()) refuse_as_zip(name(), "it ends before its list of members");
  return count;
}

std::string ZipStream::take(std::size_t length) {
  std::string bytes(length, '\0');
  for (std::span<char> room = bytes; !room.empty();) room = room.subspan(read_some(room));
  return bytes;
}

std::optional<ZipEntry> ZipStream::next(bool may_end) {
  constexpr std::uint64_t kPieceBytes = 1 << 16;
  while (left_of_member_ > 0)
    left_of_member_ -= take(std::min(left_of_member_, kPieceBytes)).size();
  std::string header(1, '\0');
  if ((may_end ? source_(header) : read_some(header)) == 0) return std::nullopt;
  header += take(3);
  if (header == kCentralSignature || header == kEndSignature) {
    // The writer of a pipe would fail if its last bytes were left unread.
    for (header.resize(kPieceBytes); source_(header) > 0;) {
    }
    return std::nullopt;
  }
  if (header != kLocalSignature) refuse_as_zip(name(), "a member's header is missing");
  header += take(kLocalHeaderBytes - header.size());
  header += take(local_header_length({header, name()}, name()) - header.size());

  ZipFields fields(std::string_view(header).substr(4), name());
  const auto [entry, has_sizes] = read_zip_header(fields, false);
  if (!has_sizes) {
    refuse(
        name(),
        "gives the size of {} only after it, so it cannot be read as a stream; use the zip as imf "
        "wrote it, or write it again with imf pack",
        excerpt(entry.name));
  }
  left_of_member_ = entry.compressed_size;
  add(entry);
  return entry;
}

MemberStream ZipStream::open() {
  const auto stored = [this](std::span<char> out) {
    const std::size_t count =
        read_some(out.first(std::min<std::uint64_t>(out.size(), left_of_member_)));
    left_of_member_ -= count;
    return count;
  };
  return {name(), entries().back(), stored, portable_codecs()};
}

void ZipStream::keep(std::size_t limit) { kept_[entries().back().name] = open().read_all(limit); }

std::string ZipStream::read(const ZipEntry& entry, std::size_t /*limit*/) const {
  return kept_.at(entry.name);
}

}  // namespace imf
