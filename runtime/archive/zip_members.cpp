#include "archive/zip_members.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace imf {

void refuse_damaged(const std::string& name, std::string_view cause) {
  refuse(name, "is damaged ({}); copy or download the file again", cause);
}

MemberStream::MemberStream(const std::string& zip, const ZipEntry& entry, ByteSource stored,
                           const Codecs& codecs)
    : name_(fmt::format("{}: {}", zip, excerpt(entry.name))),
      codecs_(codecs),
      left_(entry.size),
      wanted_crc_(entry.crc) {
  if (!entry.portable)
    refuse(name_,
           "is encrypted, or neither stored nor deflated; unzip it, and zip it again with deflate");
  // Deflate cannot exceed this ratio, so a small file cannot make a reader reserve much memory.
  constexpr std::uint64_t kBestRatio = 1032;
  if (entry.size / (entry.deflated ? kBestRatio : 1) > entry.compressed_size)
    refuse_damaged(name_, "shorter than its header says");
  // Some writers give an empty member no deflate stream at all.
  const bool inflates = entry.deflated && entry.compressed_size > 0;
  source_ = inflates ? codecs.inflater(std::move(stored)) : Inflater(std::move(stored));
}

std::size_t MemberStream::read_some(std::span<char> out) {
  const std::optional<std::size_t> count = source_(out);
  if (!count) refuse_damaged(name_, "its deflated data is invalid");
  return *count;
}

std::size_t MemberStream::read(std::span<char> out) {
  out = out.first(std::min<std::uint64_t>(out.size(), left_));
  for (std::span<char> room = out; !room.empty();) {
    const std::size_t count = read_some(room);
    if (count == 0) refuse_damaged(name_, "shorter than its header says");
    crc_ = codecs_.crc(crc_, {room.data(), count});
    room = room.subspan(count);
  }
  left_ -= out.size();
  if (left_ > 0) return out.size();
  if (char extra = 0; read_some({&extra, 1}) > 0)
    refuse_damaged(name_, "longer than its header says");
  if (crc_ != wanted_crc_) refuse_damaged(name_, "CRC error");
  return out.size();
}

std::string MemberStream::read_all(std::size_t limit) {
  if (left_ > limit) {
    refuse(name_, "has {} bytes, over the limit of {}; check that it is the right file", left_,
           limit);
  }
  std::string bytes(left_, '\0');
  read(bytes);
  return bytes;
}

const ZipEntry* ZipMembers::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &entries_[found->second];
}

void ZipMembers::add(ZipEntry entry) {
  constexpr std::size_t kMaxEntries = 65535;
  if (entries_.size() == kMaxEntries)
    refuse(name_, "has more than the limit of {} members", kMaxEntries);
  // Readers disagree on which of two members with one name counts, so checking one proves nothing.
  if (!by_name_.emplace(entry.name, entries_.size()).second)
    refuse(name_, "holds two members named {}; pack it again", excerpt(entry.name));
  entries_.push_back(std::move(entry));
}

}  // namespace imf
