#include "archive/zip_reader.hpp"

#include <algorithm>

#include "archive/zip_headers.hpp"
#include "base/errors.hpp"

namespace imf {

ZipReader::ZipReader(const fs::path& path)
    : ZipMembers(path), file_(std::in_place, path), size_(file_->size()) {
  read_directory();
}

ZipReader::ZipReader(std::string name, std::string_view bytes)
    : ZipMembers(std::move(name)), bytes_(bytes), size_(bytes.size()) {
  read_directory();
}

void ZipReader::read_at(std::uint64_t offset, std::span<char> out) const {
  if (file_) return file_->read(offset, out);
  bytes_.copy(out.data(), out.size(), offset);
}

std::string ZipReader::read_at(std::uint64_t offset, std::size_t length) const {
  offset = std::min(offset, size_);
  std::string bytes(std::min<std::uint64_t>(length, size_ - offset), '\0');
  read_at(offset, bytes);
  return bytes;
}

void ZipReader::read_directory() {
  constexpr std::size_t kEndBytes = 22, kLocatorBytes = 20, kZip64EndBytes = 56;
  constexpr std::size_t kTailBytes = kLocatorBytes + kEndBytes + UINT16_MAX;  // With a comment.
  constexpr std::size_t kMaxDirectoryBytes = 64 << 20;
  if (size_ == 0) refuse(name(), "is empty, not a zip; copy or download it again");
  const std::string tail = read_at(size_ - std::min<std::uint64_t>(size_, kTailBytes), kTailBytes);
  const std::size_t at = tail.rfind(kEndSignature, std::max(tail.size(), kEndBytes) - kEndBytes);
  if (at == std::string::npos) refuse_as_zip(name(), "it ends in no list of members");

  // Both forms of the last record end with the directory's size and offset.
  std::string end = tail.substr(at, kEndBytes - 2);
  std::size_t width = 4;
  ZipFields locator(std::string_view(tail).substr(at - std::min(at, kLocatorBytes)), name());
  if (locator.text(4) == "PK\6\7") {
    locator.text(4);
    end = read_at(locator.number(8), kZip64EndBytes);
    width = 8;
  }
  ZipFields place(end, name());
  place.text(end.size() - 2 * width);
  const std::uint64_t length = place.number(width);
  directory_offset_ = place.number(width);
  if (length > kMaxDirectoryBytes)
    refuse(name(), "its list of members passes the limit of {} bytes", kMaxDirectoryBytes);

  const std::string directory = read_at(directory_offset_, length);
  if (directory.size() < length) refuse_as_zip(name(), "its list of members is incomplete");
  for (ZipFields fields(directory, name()); !fields.empty();) {
    if (fields.text(4) != kCentralSignature)
      refuse_as_zip(name(), "its list of members is not where it says");
    add(read_zip_header(fields, true).entry);
  }
}

std::uint64_t ZipReader::start_of(const ZipEntry& entry) const {
  const std::string member = fmt::format("{}: {}", name(), excerpt(entry.name));
  const std::string header = read_at(entry.header_offset, kLocalHeaderBytes);
  const std::uint64_t start = entry.header_offset + local_header_length({header, name()}, member);
  if (start > size_ || entry.compressed_size > size_ - start)
    refuse_damaged(member, "shorter than its header says");
  return start;
}

ByteSource ZipReader::open_raw(const ZipEntry& entry) const {
  return [this, next = start_of(entry), left = entry.compressed_size](std::span<char> out) mutable {
    out = out.first(std::min<std::uint64_t>(out.size(), left));
    read_at(next, out);
    next += out.size();
    left -= out.size();
    return out.size();
  };
}

MemberStream ZipReader::open(const ZipEntry& entry, const Codecs& codecs) const {
  return {name(), entry, open_raw(entry), codecs};
}

void ZipReader::stream(const ZipEntry& entry, const Sink& sink, const Codecs& codecs) const {
  MemberStream member = open(entry, codecs);
  std::string buffer(std::min<std::uint64_t>(entry.size, 1 << 18), '\0');
  while (const std::size_t count = member.read(buffer)) sink({buffer.data(), count});
}

std::string ZipReader::read(const ZipEntry& entry, std::size_t limit) const {
  return open(entry).read_all(limit);
}

std::optional<std::uint64_t> ZipReader::stored_offset(const ZipEntry& entry) const {
  const bool lies_there = entry.portable && !entry.deflated && entry.size == entry.compressed_size;
  return lies_there ? std::optional(start_of(entry)) : std::nullopt;
}

}  // namespace imf
