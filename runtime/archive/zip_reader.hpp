// A zip in a file or in memory, whose members can be read in any order.
#pragma once

#include <optional>

#include "archive/zip_members.hpp"

namespace imf {

/// Any number of threads may read from it, and all see the file as it was opened.
class ZipReader final : public ZipMembers {
 public:
  explicit ZipReader(const fs::path& path);
  /// The bytes must outlive it. `name` is for errors.
  ZipReader(std::string name, std::string_view bytes);
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;

  /// Only for a zip that was opened by its path.
  [[nodiscard]] const InputFile& file() const { return file_.value(); }

  [[nodiscard]] MemberStream open(const ZipEntry& entry,
                                  const Codecs& codecs = portable_codecs()) const;
  /// The member's bytes as they lie in the zip, with no check.
  [[nodiscard]] ByteSource open_raw(const ZipEntry& entry) const;
  void stream(const ZipEntry& entry, const Sink& sink,
              const Codecs& codecs = portable_codecs()) const;
  [[nodiscard]] std::string read(const ZipEntry& entry, std::size_t limit) const override;
  /// Where a member's bytes start in the zip, if the member is stored uncompressed.
  [[nodiscard]] std::optional<std::uint64_t> stored_offset(const ZipEntry& entry) const;
  [[nodiscard]] std::uint64_t directory_offset() const { return directory_offset_; }

 private:
  void read_directory();
  /// Up to `length` bytes.
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::size_t length) const;
  void read_at(std::uint64_t offset, std::span<char> out) const;
  [[nodiscard]] std::uint64_t start_of(const ZipEntry& entry) const;

  std::optional<InputFile> file_;
  std::string_view bytes_;  ///< The zip's bytes, when there is no file.
  std::uint64_t size_, directory_offset_ = 0;
};

}  // namespace imf
