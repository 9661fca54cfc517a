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
};

/// Members are read in order, each only after the one before has ended. `meter` counts their bytes.
void write_zip(AtomicFile& file, std::vector<NewMember> members, Meter& meter);

/// Writes `zip` with `members` last, in place of their namesakes. If they are last already, in a
/// zip that `write_zip` made, what comes before them is not read: see `AtomicFile::start_from`.
/// `zip` may be open on `file` itself, and must not be read afterwards then.
void replace_members(AtomicFile& file, const ZipReader& zip, std::vector<NewMember> members,
                     Meter& meter);

/// A member whose text is made only when its turn comes.
NewMember member_of_text(std::string name, std::uint64_t size, std::function<std::string()> make);
NewMember member_of_text(std::string name, const std::string& text);
/// Opens the member when its turn comes. `zip` must outlive the result.
Pieces member_pieces(const ZipReader& zip, const ZipEntry& entry);

}  // namespace imf
