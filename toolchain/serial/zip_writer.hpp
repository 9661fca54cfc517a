// Writing zips as a stream, through libzip. The same members always give the same bytes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "archive/zip_reader.hpp"
#include "base/meter.hpp"
#include "system/atomic_file.hpp"

namespace imf {

/// Returns the next piece of a stream, valid until the next call. Empty at the end.
using Pieces = std::function<std::string_view()>;

struct NewMember {
  std::string name;
  std::uint64_t size = 0;
  Pieces next;
  bool deflate = false;
  /// Set when `next` yields bytes that are already deflated: the CRC of the original ones.
  std::optional<std::uint32_t> deflated_crc{};
  bool pieces_differ = false;  ///< As `Deflater` takes it.
};

/// Members are read in order, each only after the one before has ended. `meter` counts their bytes.
void write_zip(AtomicFile& file, std::vector<NewMember> members, Meter& meter);

/// Overwrites the first member of a zip that `write_zip` has just made. That member must be
/// uncompressed, and as long as `text`.
void overwrite_first_member(AtomicFile& file, std::string_view text);

/// The member is not compressed again. `zip` must outlive the result.
NewMember copied_member(const ZipReader& zip, const ZipEntry& entry);
NewMember member_of_text(std::string name, const std::string& text);
/// Opens the member when its turn comes. `zip` must outlive the result.
Pieces member_pieces(const ZipReader& zip, const ZipEntry& entry);

}  // namespace imf
