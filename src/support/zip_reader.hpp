// Reading zips, through libzip.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.hpp"

namespace imf {

struct ZipEntry {
  std::string name;
  std::uint64_t index = 0;
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
  std::uint32_t crc = 0;
  bool deflated = false;
  bool portable = true;        ///< Stored or deflated, and not encrypted.
  bool is_normalized = false;  ///< It has the date and the permissions that `write_zip` gives.
};

/// An open zip. Any number of threads may read from it, and all see the file as it was opened.
class ZipReader {
 public:
  /// Reads one member from its start. It checks the CRC on reaching the end.
  class Stream {
   public:
    Stream(Stream&&) noexcept;
    ~Stream();
    /// Fills `out` as far as the member reaches, and returns the count.
    std::size_t read(std::span<char> out);
    /// Skips ahead in a stored member. The CRC then goes unchecked.
    void skip(std::uint64_t count);

   private:
    friend ZipReader;
    struct State;
    explicit Stream(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
  };

  /// `inflated` goes through zlib, as in the runtimes, and so is the one for checking a zip.
  enum class Form : std::uint8_t { inflated, inflated_quickly, as_stored };

  explicit ZipReader(const fs::path& path);
  ~ZipReader();

  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] std::string name() const { return file_.path(); }
  [[nodiscard]] const std::vector<ZipEntry>& entries() const { return entries_; }
  /// Null when absent.
  [[nodiscard]] const ZipEntry* find(std::string_view name) const;

  [[nodiscard]] Stream open(const ZipEntry& entry, Form form = Form::inflated) const;
  void stream(const ZipEntry& entry, const Sink& sink, Form form = Form::inflated) const;
  /// Where a member starts in the file, if it lies there as it is.
  [[nodiscard]] std::optional<std::uint64_t> stored_offset(const ZipEntry& entry) const;
  /// A whole member of at most `limit` bytes.
  [[nodiscard]] std::string read(const ZipEntry& entry, std::size_t limit) const;

 private:
  class Handles;

  InputFile file_;
  std::unique_ptr<Handles> handles_;
  std::vector<ZipEntry> entries_;
  std::map<std::string, std::size_t, std::less<>> by_name_;
};

}  // namespace imf
