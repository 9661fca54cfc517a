// A zip that can be read only once, from its start, as a download or a pipe can.
#pragma once

#include <map>
#include <optional>

#include "archive/zip_members.hpp"

namespace imf {

/// The stream lists only the entries reached so far, and can `read` only the members that it kept.
class ZipStream final : public ZipMembers {
 public:
  /// `name` is for errors.
  ZipStream(std::string name, ByteSource source);

  /// Skips the rest of the current member, and returns the next. Empty after the last. With
  /// `may_end`, the zip may stop right after this member, without its central directory.
  std::optional<ZipEntry> next(bool may_end = false);
  /// These two consume the current member.
  MemberStream open();
  void keep(std::size_t limit);

  [[nodiscard]] std::string read(const ZipEntry& entry, std::size_t limit) const override;

 private:
  std::size_t read_some(std::span<char> out);
  std::string take(std::size_t length);

  ByteSource source_;
  std::uint64_t left_of_member_ = 0;
  std::map<std::string, std::string> kept_;
};

}  // namespace imf
