// A zip's members, whether it is read at any offset or once from its start.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "archive/codecs.hpp"
#include "base/file.hpp"

namespace imf {

struct ZipEntry {
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
  std::uint32_t crc = 0;
  bool deflated = false;
  bool portable = true;             ///< Stored or deflated, and not encrypted.
  std::uint64_t header_offset = 0;  ///< Only the central directory records this.
};

/// Reads one member from its start. It checks the size and the CRC on reaching the end.
class MemberStream {
 public:
  /// `stored` gives the member's bytes as the zip has them. `zip` is the zip's name, for errors.
  MemberStream(const std::string& zip, const ZipEntry& entry, ByteSource stored,
               const Codecs& codecs);

  /// Fills `out` as far as the member reaches, and returns the count.
  std::size_t read(std::span<char> out);
  /// Reads what is left, which must not exceed `limit`.
  std::string read_all(std::size_t limit);
  [[nodiscard]] std::uint64_t left() const { return left_; }
  /// The zip's name, and the member's.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::size_t read_some(std::span<char> out);

  std::string name_;
  Inflater source_;
  const Codecs& codecs_;
  std::uint64_t left_;
  std::uint32_t wanted_crc_, crc_ = 0;
};

class ZipMembers {
 public:
  virtual ~ZipMembers() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<ZipEntry>& entries() const { return entries_; }
  /// Null when absent.
  [[nodiscard]] const ZipEntry* find(std::string_view name) const;
  /// A whole member of at most `limit` bytes.
  [[nodiscard]] virtual std::string read(const ZipEntry& entry, std::size_t limit) const = 0;

 protected:
  explicit ZipMembers(std::string name) : name_(std::move(name)) {}
  void add(ZipEntry entry);

 private:
  std::string name_;
  std::vector<ZipEntry> entries_;
  std::map<std::string, std::size_t, std::less<>> by_name_;
};

/// `name` is that of a zip, or of a member.
[[noreturn]] void refuse_damaged(const std::string& name, std::string_view cause);

}  // namespace imf
