// The headers of a zip's members, as PKWARE's APPNOTE lays them out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "archive/zip_members.hpp"

namespace imf {

inline constexpr std::string_view kLocalSignature = "PK\3\4", kCentralSignature = "PK\1\2",
                                  kEndSignature = "PK\5\6";

/// Takes the fields of a record in their order. It throws if the record ends first.
class ZipFields {
 public:
  /// `zip` is for errors. Both must outlive this.
  ZipFields(std::string_view bytes, const std::string& zip) : bytes_(bytes), zip_(zip) {}

  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  std::string_view text(std::size_t length);
  /// A little-endian number of this many bytes.
  std::uint64_t number(std::size_t length);
  ZipFields part(std::size_t length) { return {text(length), zip_}; }

 private:
  std::string_view bytes_;
  const std::string& zip_;
};

/// A local header has this many bytes before its name. Its last four give the lengths of the name
/// and of the extra fields.
inline constexpr std::size_t kLocalHeaderBytes = 30;
/// Returns a whole local header's length from those first bytes. Throws if they start no header.
std::size_t local_header_length(ZipFields start, const std::string& member);

struct ZipHeader {
  ZipEntry entry;
  bool has_sizes = true;  ///< A local header may leave the sizes to a record after the member.
};

/// Reads one header, whose signature has already been read.
ZipHeader read_zip_header(ZipFields& fields, bool is_central);

/// `cause` says what is missing.
[[noreturn]] void refuse_as_zip(const std::string& zip, std::string_view cause);

}  // namespace imf
