#include "archive/zip_headers.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include "base/errors.hpp"

namespace imf {
namespace {

/// A field whose 32 bits are all set has its value in the zip64 extra field.
void widen_to_zip64(ZipEntry& entry, ZipFields extras) {
  constexpr std::uint64_t kZip64Id = 1;
  const std::array wide{&entry.size, &entry.compressed_size, &entry.header_offset};
  const auto is_full = [](const std::uint64_t* field) { return *field == UINT32_MAX; };
  while (std::ranges::any_of(wide, is_full) && !extras.empty()) {
    const std::uint64_t id = extras.number(2);
    ZipFields extra = extras.part(extras.number(2));
    if (id != kZip64Id) continue;
    for (std::uint64_t* field : wide) *field = is_full(field) ? extra.number(8) : *field;
  }
}

}  // namespace

void refuse_as_zip(const std::string& zip, std::string_view cause) {
  refuse(zip, "is not a zip, or is cut off ({}); copy or download it again", cause);
}

std::string_view ZipFields::text(std::size_t length) {
  if (length > bytes_.size()) refuse_as_zip(zip_, "a header is incomplete");
  const std::string_view taken = bytes_.substr(0, length);
  bytes_.remove_prefix(length);
  return taken;
}

std::uint64_t ZipFields::number(std::size_t length) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; const unsigned char byte : text(length))
    value |= std::uint64_t{byte} << std::exchange(shift, shift + 8);
  return value;
}

std::size_t local_header_length(ZipFields start, const std::string& member) {
  if (start.text(4) != kLocalSignature) refuse_damaged(member, "its header is missing");
  start.text(kLocalHeaderBytes - 8);
  const std::size_t name_length = start.number(2);
  return kLocalHeaderBytes + name_length + start.number(2);
}

ZipHeader read_zip_header(ZipFields& fields, bool is_central) {
  constexpr std::uint64_t kIsEncrypted = 1, kHasSizesAfter = 8, kStore = 0, kDeflate = 8;
  ZipEntry entry;
  fields.text(is_central ? 4 : 2);  // The versions.
  const std::uint64_t flags = fields.number(2), method = fields.number(2);
  entry.deflated = method == kDeflate;
  entry.portable = (entry.deflated || method == kStore) && (flags & kIsEncrypted) == 0;
  fields.text(4);  // The time.
  entry.crc = fields.number(4);
  entry.compressed_size = fields.number(4);
  entry.size = fields.number(4);
  const std::size_t name_length = fields.number(2), extra_length = fields.number(2);
  const std::size_t comment_length = is_central ? fields.number(2) : 0;
  if (is_central) {
    fields.text(8);  // The disk's number, and the member's attributes.
    entry.header_offset = fields.number(4);
  }
  entry.name = fields.text(name_length);
  widen_to_zip64(entry, fields.part(extra_length));
  fields.text(comment_length);
  return {std::move(entry), is_central || (flags & kHasSizesAfter) == 0};
}

}  // namespace imf
